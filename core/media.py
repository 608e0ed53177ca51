"""Which files hold a video, and what the video is then called."""

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv"}
)
FEATURES_SUFFIX = ".npz"


def video_name(name: str) -> str:
    """`name` without a video's or a features file's extension. Any other dot is part of the name."""
    stem, dot, suffix = name.rpartition(".")
    return stem if stem and (dot + suffix).lower() in {*VIDEO_SUFFIXES, FEATURES_SUFFIX} else name
