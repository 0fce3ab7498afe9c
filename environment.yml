# conda env create -f environment.yml, from this folder
name: gaze-workbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:  # conda-forge is behind the versions in pyproject.toml
      - .
