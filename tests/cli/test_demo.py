import re

from minitf.cli import main


def test_it_reaches_95_percent_and_writes_one_page(capsys, tmp_path):
    assert main(["demo", "-o", str(tmp_path / "demo.html")]) == 0
    assert float(re.search(r"accuracy: ([\d.]+)%", capsys.readouterr().out)[1]) >= 95
    page = (tmp_path / "demo.html").read_text(encoding="utf-8")
    assert "∂W1" in page and "Alpaydin" in page and "val_loss" in page
    assert not re.search(r'(src|href)="http', page)


def test_a_page_that_cannot_be_written_is_refused_before_training(capsys, tmp_path):
    assert main(["demo", "-o", str(tmp_path / "missing" / "demo.html")]) == 2
    assert "accuracy" not in capsys.readouterr().out
