"""Telling hands apart: how groups of signs were made, and to which group unknown ones belong."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
