def as_recorded(desc):
    """In the form of GE's recorded answers."""
    return {
        "dtype": desc.data_type,
        "format": desc.format,
        "shape": list(desc.shape),
        "origin_format": desc.origin_format,
        "origin_shape": list(desc.origin_shape),
        "shape_range": [list(pair) for pair in desc.shape_range],
    }
