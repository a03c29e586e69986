from estampage.collection.assemblies import Assembler, Part, Placement, assemblies, place_pair  # noqa: F401
