"""Reading data files, and the bins that `synrd init` writes."""
