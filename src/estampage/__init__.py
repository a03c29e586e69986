"""Estampage: joins, duplicates, signs and hands in rubbings of ancient inscriptions.

    with estampage.Collection("bones", create=True) as bones:
        estampage.add(bones, ["rubbings"])
        estampage.find_joins(bones).write_report("joins.html")

`__init__.pyi` lists the public names. Each is loaded on first use.
"""

import os
import sys

import lazy_loader

# ONNX Runtime reads this once, as it loads. Workers inherit it, or import this package first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
if sys.platform == "darwin":
    # FAISS and scikit-learn each bring an OpenMP library. Two get along only if neither starts threads.
    os.environ.update(KMP_DUPLICATE_LIB_OK="True", OMP_NUM_THREADS="1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
