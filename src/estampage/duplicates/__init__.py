"""Finding one bone in two pictures: trace each, describe its keypoints, vote in an index, then verify."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
