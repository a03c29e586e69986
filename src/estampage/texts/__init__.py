"""Inscriptions: their order, language, transcriptions and searches, and what they say of a join."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
