"""The quality and speed of `synrd release`."""
