"""What `wick predict` writes for pictures, and where it refuses to write."""

import json
from pathlib import Path

from running import ProgramTest, png


class PredictPictures(ProgramTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        for label, shade in (("007", 0), ("=1+1", 255)):
            (cls.folder / "shades" / label).mkdir(parents=True)
            for name in ("a.png", "b.png"):
                picture = png(8, 8, lambda _x, _y, shade=shade: (shade,) * 3)
                (cls.folder / "shades" / label / name).write_bytes(picture)
        cls.wick(
            "train", "--data", "shades", "--out", "model", "--test-share", "0", "--epochs", "40"
        )

    def test_json_has_the_names_as_they_are_and_a_spreadsheet_runs_none(self) -> None:
        files = ("shades/007/a.png", "shades/=1+1/a.png")
        found = json.loads(self.wick("predict", "model", *files, "--json").stdout)
        self.assertEqual([list(row) for row in found], [["file", "prediction", "probability"]] * 2)
        self.assertEqual([row["file"] for row in found], list(files))
        self.assertEqual([row["prediction"] for row in found], ["007", "=1+1"])
        for out, delimiter in (("out.csv", ","), ("out.tsv", "\t")):
            self.wick("predict", "model", *files, "--out", out)
            lines = (self.folder / out).read_text().splitlines()[-2:]
            self.assertEqual([line.split(delimiter)[-2] for line in lines], ["007", "'=1+1"])

    def test_pictures_behind_a_link_get_one_result_each(self) -> None:
        (self.folder / "links").mkdir()
        (self.folder / "links/dark").symlink_to("../shades/007")
        (self.folder / "links/loop").symlink_to(".")
        found = json.loads(self.wick("predict", "model", "links", "--json").stdout)
        self.assertEqual([Path(row["file"]).name for row in found], ["a.png", "b.png"])

    def test_a_picture_in_a_folder_is_never_replaced(self) -> None:
        result = self.wick("predict", "model", "shades", "--out", "shades/007/b.png")
        self.assert_refused(result, 1, "would replace the input")
