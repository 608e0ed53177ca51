from services.cli.output import LONG_TABLE_ROWS, print_table


def test_a_long_table_is_laid_out_like_a_short_one(capsys):
    rows = [["把水倒入", None, 1], ["[b]tea", "x", 22]]
    print_table(["video", "task", "n"], rows)
    short = capsys.readouterr().out.splitlines()
    print_table(["video", "task", "n"], rows * LONG_TABLE_ROWS)
    assert capsys.readouterr().out.splitlines() == short[:1] + short[1:] * LONG_TABLE_ROWS
