"""The benchmark claims no more than its rounds show."""

import contextlib
import io
import unittest

from bench import report


def measured(*ratios):
    return report.Measurement("peer", [1.0] * len(ratios), list(ratios))


class Report(unittest.TestCase):
    def test_a_row_whose_spread_holds_1_is_level(self):
        for ratios, word in (
            ((0.67, 1.06, 1.47), "level"),
            ((1.0, 1.2, 1.43), "level"),
            ((1.01, 1.05, 1.07), "ahead"),
            ((0.5, 0.6, 0.99), "behind"),
        ):
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                record = report.print_row("row", measured(*ratios))
            self.assertEqual(record["verdict"], word)
            self.assertIn(f"| {word} ", printed.getvalue())
            self.assertIn(report.COLOURS[word], report.chart({"row": measured(*ratios)}))

    def test_a_groups_mean_comes_with_its_verdicts(self):
        rows = {"op-a": measured(4, 4), "op-b": measured(0.25, 0.25), "op-c": measured(0.9, 1.1)}
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            report.print_means(rows)
        self.assertIn("ordinary ops is 1: 1 ahead, 1 level, 1 behind.", printed.getvalue())
