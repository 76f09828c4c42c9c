"""Memory for coding agents. The command line is the interface; only the names in `__all__` are offered to Python."""

__version__ = "0.1.0"
__all__ = ["__version__"]
