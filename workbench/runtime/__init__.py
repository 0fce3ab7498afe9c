"""What any program needs: compiling, progress, scheduling, files and caches."""
