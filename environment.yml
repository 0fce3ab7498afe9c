# conda env create -f environment.yml, from this folder
name: gaze-workbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - bokeh>=3.8
  - cachetools>=5.3
  - click>=8.2
  - contourpy>=1.3
  - dask-core>=2026.3
  - distributed>=2026.3
  - h5py>=3.12
  - holoviews>=1.21
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyter_bokeh>=4.0.5
  - jupyterlab>=4.4
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - numba>=0.62
  - numpy>=2.2
  - openpyxl>=3.1
  - pandas>=2.3
  - pillow>=11
  - platformdirs>=4
  - pooch>=1.8
  - requests>=2.32
  - scipy>=1.15
  - tqdm>=4.66
  - voila>=0.5.8
  - xarray>=2025.7
  - zarr>=3.1
  - pip
  - pip:
      - .
