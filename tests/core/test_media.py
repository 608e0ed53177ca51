import pytest

from core.media import video_name


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("monday.mp4", "monday"),
        ("monday.MOV", "monday"),
        ("monday.npz", "monday"),
        ("monday", "monday"),
        ("lesson.1", "lesson.1"),
        ("lesson.1.mp4", "lesson.1"),
        (".mp4", ".mp4"),
    ],
)
def test_only_a_video_extension_is_dropped_from_a_name(file, name):
    assert video_name(file) == name
