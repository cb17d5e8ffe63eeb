import pytest

from pipelines.errors import UsageError
from pipelines.warehouse.files import Folder


@pytest.mark.parametrize("prefix", ["", "file:", "file://"])
def test_every_spelling_of_a_local_folder_is_that_folder(tmp_path, prefix):
    assert Folder(f"{prefix}{tmp_path}").uri == str(tmp_path)


@pytest.mark.parametrize("uri", ["dbfs:/shop", "dbfs:///shop", "hdfs:/shop", "s3:/shop"])
def test_a_uri_never_becomes_a_local_folder(uri):
    with pytest.raises(UsageError, match="Cannot reach"):
        Folder(uri)
