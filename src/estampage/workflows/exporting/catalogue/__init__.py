"""A printed catalogue: plates, transcriptions, concordances and an index of signs."""
