import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hideseek.errors import UserError
from hideseek.io.names import fold, id_keys, unique_id_keys
from hideseek.io.numbers import read_numbers, scale_of
from hideseek.io.tables import read_table, refuse_formulas


def table(text):
    return read_table(text.encode(), "my.csv")


@given(
    numbers=st.lists(st.floats(-1e9, 1e9, width=32), max_size=8),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    title=st.sampled_from(["", "Missions 2026\n", "Missions{0}{0}\n{0}{0}\n", "sep={0}\n"]),
)
def test_any_way_of_saving_reads_the_same(numbers, separator, decimal, encoding, line_end, title):
    frame = pd.DataFrame({"Durée": [0.5, *numbers], "Type": 'dégât; "à", côté', "ID": "007"})
    text = title.format(separator) + frame.to_csv(
        sep=separator, decimal=decimal, index=False, lineterminator=line_end
    )
    read = read_table(text.encode(encoding), "my.csv")
    assert read.header == {"duree": "Durée", "type": "Type", "id": "ID"}
    assert (
        read.cells[["type", "id"]].to_numpy().tolist() == frame[["Type", "ID"]].to_numpy().tolist()
    )
    assert read_numbers(read, "duree").tolist() == frame["Durée"].tolist()


@pytest.mark.parametrize("title", ["", "sep=,\n", 'My list\n""\n', "# Saved: 2026\n# By: me\n"])
def test_a_single_column_under_a_title(title):
    assert table(f"{title}id\na\nb\n").cells.to_dict("list") == {"id": ["a", "b"]}


def test_invisible_characters_are_dropped():
    assert table("id,n\n1\u200b,fox\0\n").cells.to_numpy().tolist() == [["1", "fox"]]


def test_parquet_reads_like_text():
    content = io.BytesIO()
    pd.DataFrame({"id": [1, 2], "x": [0.1, None]}).set_index("id").to_parquet(content)
    assert read_table(content.getvalue(), "my.parquet").cells.equals(table("id,x\n1,0.1\n2,").cells)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1 234,5", "−2"], [1234.5, -2]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "NA"], [1.234, np.nan]),
        (["1.234", "950,5"], [1234, 950.5]),
        (["1'234\u202f567", "- 2"], [1234567, -2]),
        (["\uff11\uff0e\uff15", "2"], [1.5, 2]),
        (["12 €", "1e-3 €"], [12, 0.001]),
    ],
)
def test_spellings_of_numbers(cells, numbers):
    read = table("id;n\n" + "".join(f"a;{cell}\n" for cell in cells))
    np.testing.assert_array_equal(read_numbers(read, "n"), numbers)


def column(cells):
    return table("id;n\n" + "".join(f"a;{cell}\n" for cell in cells.split(";")))


@pytest.mark.parametrize(
    ("train", "test", "numbers"),
    [
        ("12 kg;3kg;1,5 kg;14", "3", [12, 3, 1.5, 14, 3]),
        ("1.5;2", "2 kg;3 kg", [1.5, 2, 2, 3]),
        ("12%;50 %;0.3", "0.25", [12, 50, 30, 25]),
        ("12%;50%;30", "25", [12, 50, 30, 25]),
        ("0.12;0.5", "25%", [0.12, 0.5, 0.25]),
        ("12;50", "25%", [12, 50, 25]),
        ("€12;-€3;4 €", "€ 7", [12, -3, 4, 7]),
        ("$12k;$3k", "$7k", [12, 3, 7]),
        ("2 k€;3k€", "7 k€", [2, 3, 7]),
        ("20 °C;5°C", "0", [20, 5, 0]),
        ("40 m²;3 m2", "1 m²", [40, 3, 1]),
        ("1 pomme;2 pommes", "3", [1, 2, 3]),
    ],
)
def test_a_column_has_one_unit_in_every_row_and_table(train, test, numbers):
    scale = scale_of(column(train), "n")
    read = [read_numbers(column(cells), "n", scale) for cells in (train, test)]
    assert pd.concat(read).tolist() == pytest.approx(numbers)


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        ("5 €;6 €;$7", "1", "units '€', '\\$'"),
        ("12 kg;3kg;500 g", "1", "units 'kg', 'g'"),
        ("20 g;450 g", "400 gr;20 g", "units 'g', 'gr'"),
        ("8 MW;9 MW", "8 mW", "units 'MW', 'mW'"),
        ("8 M€;9 M€", "8 M$", "units 'M€', 'M\\$'"),
        ("$8k;$9k", "$8M", "units '\\$k', '\\$M'"),
        ("8 m;9 m", "8 ms", "units 'm', 'ms'"),
        ("2 kg;3 kg;2500", "1", "unit is unclear"),
        ("5 kg;6 kg", "5000", "unit is unclear"),
        ("5;6", "5000 g", "unit is unclear"),
    ],
)
def test_units_that_do_not_match_are_named(train, test, message):
    with pytest.raises(UserError, match=message):
        read_numbers(column(test), "n", scale_of(column(train), "n"))


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1250", "żółw wielbłąd"),
        ("cp1251", "верблюд"),
        ("cp1252", "città"),
        ("cp1252", "12€"),
        ("gbk", "骆驼 螃蟹 鸭子"),
        ("mac_roman", "écureuil hérisson"),
        ("shift_jis", "駱駝 蟹 あひる"),
        ("utf-16-le", "é"),
        ("utf-8", "🦊 骆驼"),
    ],
)
def test_a_few_words_among_many_ids_tell_the_encoding(encoding, labels):
    labels = [*labels.split(), "crab", "duck"] * 50
    text = "id,label\n" + "".join(f"train_{n:05}.png,{one}\n" for n, one in enumerate(labels))
    assert read_table(text.encode(encoding), "my.csv").cells["label"].tolist() == labels


@pytest.mark.parametrize(
    ("text", "has_header"),
    [
        ("train_0,crab\ntrain_1,duck", False),
        ("3fa9c,crab\n77b0e,crab\nc01d2,duck", False),
        ("3fa9c\n77b0e\nc01d2\nab12f\n9e9e9", False),
        ("0,1\n1,0\n2,1", False),
        ("15,fox,,\n16,fox,,", False),
        ("fox\nrabbit\nfox", False),
        ("0\n1\n2", False),
        ("-1.5,1e-05,NA\n2,0.5,3", False),
        ("0\nfox\nfox", True),
        (",0\n0,1\n1,0", True),
        ("0,1,2\n5,6,7", True),
        ("name,2025,2026\n1,5,6", True),
        ("f1,f2\n0.5,0.7", True),
        ("who,what\nann,fox\nbob,fox", True),
    ],
)
def test_a_first_row_of_data_is_never_taken_for_the_header(text, has_header):
    read = read_table(text.encode(), "my.csv", needs_header=False)
    assert (read.has_header, len(read.cells)) == (has_header, text.count("\n") + 1 - has_header)


def test_row_names_from_r_need_no_header_cell():
    assert table('"id","n"\n"1",7,5\n"2",8,6').cells["id"].tolist() == ["7", "8"]


def test_other_columns_settle_what_a_comma_means():
    assert read_numbers(table("m;n\n0,5;1,234"), "n").tolist() == [1.234]
    assert read_numbers(table("m;n\n0.5;1,234\n0.5;0"), "n").tolist() == [1234, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "my.csv is empty"),
        ("id,n\n", "has a header but no rows"),
        ("id,n,N\n1,2,3", "two columns named 'N'"),
        ("id,n,m\n1,2,3\n4,5", "line 3: 2 cells under a header of 3"),
        ("id,n\n1,2\n3,4\n5,6,7", "line 4: 3 cells"),
        ("id,n\n1,2\n3,4O", "column 'n', data row 2: '4O' is not a number"),
        ('id,n\n1,2\n3,"4\n5,6', "line 3: a quotation mark is never closed"),
        ("id;n\n1;2\n3;1 25", "'1 25' is not a number"),
        ("id;n\n1;0,5\n2;1,25\n3;1.234", "'1.234' is not a number like the others"),
        (";;\n;;\n", "only empty cells"),
        ("1.png,crab\n2.png,duck", "starts with 1.png. Add a first line"),
        ("id;n\n1;950\n2;1.500", "'1.500' may mark decimals or thousands"),
        ("id;n\n1;1,234", "'1,234' may mark decimals or thousands"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(UserError, match=message):
        read_numbers(table(text), "n")


@pytest.mark.parametrize("number", [0, 10, 123456])
def test_every_spelling_of_an_id_has_one_key(number):
    spellings = [f"{number}", f"{number:08}", f"{number}.0", f"Test-{number:04}.PNG"]
    assert set(id_keys(spellings)) == {str(number)}


def test_different_ids_keep_different_keys():
    assert len(set(id_keys(["a1", "b1", "3fa9", "3fb9", "1_2", "12"]))) == 6
    with pytest.raises(UserError, match=r"my\.csv: an id is used twice: 16, test_0016"):
        unique_id_keys(["16", "17", "test_0016"], "my.csv")


def test_folding_keeps_signs():
    assert fold(" Raton-Laveur ") == fold("raton_laveur") == fold("RATON  LAVEUR.")
    assert len({fold(label) for label in ["1", "-1", "A+", "A-", "A"]}) == 5


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /C calc'!A0", "\uff1d1"])
def test_formulas_never_reach_a_result(text):
    refuse_formulas(["-1", "+", "a=b"], "my.csv")
    for before in ("", "\t\r\n \x01\xa0\u200e"):
        with pytest.raises(UserError, match="formula"):
            refuse_formulas([before + text], "my.csv")
