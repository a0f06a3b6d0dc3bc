import pytest

from models_app.compute.errors import InputError
from models_app.intake.read import read_text

PROSE = (
    "The river rose in the night, and by morning the lower fields were under water.\n"
    "Nobody in the village could remember a wetter spring, although several claimed to.\n"
)


@pytest.mark.parametrize(
    ("text", "layout", "split", "rows"),
    [
        ("332312131", "string", "characters", 1),
        ("HHTHT\n", "string", "characters", 1),
        ("ACGTTG\nGGTA\n", "string", "characters", 2),
        ("010011\n1100\n", "string", "characters", 2),
        ("AABABBA\nBBAB\n", "string", "characters", 2),
        ("a b b\nb a\n", "lines", "words", 2),
        ("a\nb a b\nb a a\n", "lines", "words", 3),
        ("a b c a", "lines", "words", 1),
        ("a,b,c,a", "lines", ",", 1),
        ("a,b,b\nb,a\n", "lines", ",", 2),
        ("a, b, b\nb, a\nb\n", "lines", ",", 3),
        ("a,b,b,\nb,a,\n", "lines", ",", 2),
        ("1 2 3 1\n2 2\n3 1 2\n", "lines", "words", 3),
        ("1,2,3,1\n2,2\n3,1,2\n", "lines", ",", 3),
        ("home,search,cart\nlogin,pay\n", "lines", ",", 2),
        ("landing\nhome,search,cart\nhome,cart,pay\nhome,search,search\nhome,pay\n", "lines", ",", 5),
        ("start,a,b,end\nstart,b,end\n", "lines", ",", 2),
        ("home search cart\nhome pay\nsearch\n", "lines", "words", 3),
        ("a > b > b\nb > a\n", "lines", ">", 2),
        ("a > b\nb > a\n", "lines", ">", 2),
        ("a\xa0>\xa0b\nb\n", "lines", ">", 2),
        ("a\nb\na\nb\na,b\n", "lines", ",", 5),
        ("day,night,day\nnight,day\n", "lines", ",", 2),
        ("state0\nstate1 state2\nstate2 state1 state1\n", "lines", "words", 3),
        ("stage1,stage2,stage3\nstage2,stage4\n", "lines", ",", 2),
        ("C, G, G\nG\nT\nT\nA", "lines", ",", 5),
        ("a>b>c", "lines", ">", 1),
        ("home\nhome > cart\ncart > home\n", "lines", ">", 3),
        ("a -> b -> b\nb -> a\n", "lines", "->", 2),
        ("paid search → mail\nmail → shop\n", "lines", "→", 2),
        ("# walks\na b b\nb a\n", "lines", "words", 2),
        ("a\tb\tb\nb\ta\n", "lines", "\t", 2),
        ("a b " * 5_000 + "\n" + "b a " * 5_000, "lines", "words", 2),
        ("a b\n" * 30_000 + "a b a b\n", "lines", "words", 30_001),
        (PROSE, "text", "words", 2),
        (PROSE.replace(",", ""), "text", "words", 2),
        (PROSE.split("\n")[0], "text", "words", 1),
        ("A Wet Spring\n\n" + PROSE, "text", "words", 3),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_lines_without_a_header_are_sequences(text, layout, split, rows):
    table = read_text(text)
    assert (table.layout, table.roles["split"], table.rows) == (layout, split, rows)


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("0 0\n1 0\n0 1\n", 3, 2),
        ("0 1\n0.5 0.7\n", 2, 2),
        ("0.5 0.5", 1, 2),
        ("1,5 2,5\n3,5 4,5\n", 2, 2),
        ("1,5;2,5\n3,5;4,5\n", 2, 2),
        ("1, 2\n3, 4\n", 2, 2),
        ("NA,2\n3,4\n5,6\n", 3, 2),
        ("1,,\n2,3,4\n5,6,7\n", 3, 3),
        ("a b\nb a\n", 2, 2),
        ("a b c\nd e f\n", 2, 3),
        ("a,b\nb,a\n", 2, 2),
        ("day,night\nnight,day\n", 2, 2),
        ("state0\nstate1\nstate2\n", 3, 1),
        ("rare,1.5,2.5\n" + "usual,3.5,2.5\n" * 9, 10, 3),
        (",1.5,2.5\n1,3.5,2.5\n", 2, 3),
        ("a,b,\nb,a,b\nb,b,a\n", 3, 3),
        ("a,,\nb,a,b\nb,b,a\n", 3, 3),
        ("u1,sun\nu2,rain\nu3,sun\n", 3, 2),
        ("5.1,3.5,setosa\n7.0,3.2,versicolor\n", 2, 3),
        ("ann,1,2\nbob,2,1\ncy,2,2\n", 3, 3),
        ("2026-01-30,sun\n2026-01-31,rain\n", 2, 2),
        ("2019,2020\n2018,2021\n", 2, 2),
        ("a\nb\na\nb\n", 4, 1),
        ("a\nb\nc\n", 3, 1),
        ("a,\nb,\na,\n", 3, 1),
        ("a/b/c\nb/a\n", 2, 1),
        ("Eruption lengths\n\n1.5\n2.5\n3.5\n", 3, 1),
        ("sun\nrain\nsun\n", 3, 1),
        ("1\n2\n1\n", 3, 1),
        ("1.5\n2.5\n", 2, 1),
        ("2020\n2021\n2022\n", 3, 1),
        ("100000\n200000\n150000\n", 3, 1),
        ("<5\n>5\n<5\n", 3, 1),
        ("#ff0000\n#00ff00\n#ff0000\n", 3, 1),
        ("2026-01-30 10:00\n2026-01-30 11:00\n", 2, 1),
        ("Points from the survey\n1 2\n3 4\n5 6\n", 3, 2),
    ],
)
def test_even_rows_without_a_header_are_a_table(text, rows, columns):
    table = read_text(text)
    assert (table.layout, table.rows, table.names) == ("table", rows, [f"column_{n + 1}" for n in range(columns)])


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("state\na\nb\na\nb\n", ["state"], 4),
        ("Weather in May\n\nstate\na\nb\na\n", ["state"], 3),
        ("weather\nlight rain\nsun\nheavy rain\n", ["weather"], 3),
        ("x\n1,5\n2,25\n", ["x"], 2),
        ('amount\n"1,234.5"\n"2,000"\n', ["amount"], 2),
        ("path\na > b\nb > a > a\n", ["path"], 2),
        ("text\n" + PROSE.replace(",", ""), ["text"], 2),
        ("from,to\na,b\nb,a\n", ["from", "to"], 2),
        ("rain,wet\nyes,yes\nno,?\n", ["rain", "wet"], 2),
        ("rain wet\nyes yes\nno no\nyes no\nyes yes\n", ["rain", "wet"], 4),
        ("A,B,C\nyes,no,yes\nno,no,yes\n", ["A", "B", "C"], 2),
        ("A,B\na,b\nb,b\n", ["A", "B"], 2),
        ("X,Y\nT,F\nF,F\nT,T\nF,T\n", ["X", "Y"], 4),
        ("S,T,L\nT,F,F\nF,F,T\nT,T,F\nF,T,F\n", ["S", "T", "L"], 4),
        ("t1,t2,t3\ns1,s2,s1\ns2,s2,s1\n", ["t1", "t2", "t3"], 2),
        ("word,tag\nthe,DET\nword,NOUN\n", ["word", "tag"], 2),
        ("user state\nu1 a\nu1 b\n", ["user", "state"], 2),
        ("x y\n1 2\n", ["x", "y"], 1),
        ("# x y\n1 2\n3 4\n", ["x", "y"], 2),
        ("#,name\n1,ann\n2,bob\n", ["#", "name"], 2),
        ("id,2019,2020\n1,a,b\n2,b,b\n", ["id", "2019", "2020"], 2),
        ("id,1,2,3\n1,2,2,1\n2,1,1,2\n", ["id", "1", "2", "3"], 2),
        ("country,2019,2020\nPeru,1.5,2\nChad,3,4\n", ["country", "2019", "2020"], 2),
        ("loan,2026-01,2026-02\nx,ok,late\ny,ok,ok\n", ["loan", "2026-01", "2026-02"], 2),
        ("id,0,5,30\n1,0.1,0.4,0.2\n2,0.3,0.1,0.2\n", ["id", "0", "5", "30"], 2),
        ("gene,0,1,2,4,8\nabc,5,3,2,7,1\nxyz,1,1,4,2,2\n", ["gene", "0", "1", "2", "4", "8"], 2),
        ("rain,wind\n" + "rain,strong\ndry,weak\n" * 5, ["rain", "wind"], 10),
        ('Daily weather\n""\nsky\nsun\nrain\nsun\n', ["sky"], 3),
        ("Daily weather\nstate\nsun\nrain\nsun\n", ["state"], 3),
        ("Eruption lengths\nminutes\n1.5\n2.5\n3.5\n", ["minutes"], 3),
        ("date value\n2026-01-01 10:00 5\n2026-01-01 11:00 6\n", ["date", "value"], 2),
        ("date time value\n2026-01-01 10:00 5\n2026-01-01 11:00 6\n", ["date", "time", "value"], 2),
        ("+----+---+\n| id | s |\n+----+---+\n|  1 | a |\n|  2 | b |\n+----+---+\n", ["id", "s"], 2),
        (" id | s \n----+---\n  1 | a\n  2 | b\n(2 rows)\n", ["id", "s"], 2),
        (",a,b\na,0,1\nb,1,0\n", ["row id", "a", "b"], 2),
        (",0,1\n0,0.5,0.7\n1,0.1,0.2\n", ["row id", "0", "1"], 2),
        ("     x   y\n1    4  53\n2    5  63\n", ["row id", "x", "y"], 2),
        ('"x" "y z"\n"1" 4 "a b"\n"2" 5 "c"\n', ["row id", "x", "y z"], 2),
        ("x\ty\nr1\t4\t5\nr2\t5\t6\n", ["row id", "x", "y"], 2),
        ("City name   Mean age\nNew York    38.5\nLima        31\n", ["City name", "Mean age"], 2),
        ("id,path\n1,a;b;c\n2,a;b\n", ["id", "path"], 2),
        ("name;note\nann;red, green\nbob;blue, black\n", ["name", "note"], 2),
        ("size, cm;weight, kg\n1,5;2,5\n3,5;4,5\n", ["size, cm", "weight, kg"], 2),
        ("[id],[state]\n1,a\n", ["[id]", "[state]"], 1),
    ],
)
def test_a_header_is_recognised(text, names, rows):
    table = read_text(text)
    assert (table.layout, table.names, table.rows) == ("table", names, rows)


@pytest.mark.parametrize(
    "text", ["(1, 2)\n(3, -4)\n", "[1, 2],\n[3, -4]", "[[ 1  2]\n [ 3 -4]]\n", "[[1, 2], [3, -4]]"]
)
def test_points_may_stand_in_brackets(contents, text):
    assert contents(read_text(text)) == {"column_1": [1, 3], "column_2": [2, -4]}


def test_sequences_may_be_printed_lists():
    assert read_text("['a', 'b', 'b']\n['b', 'a']").text("sequence").to_list() == ["a, b, b", "b, a"]


def test_a_doubtful_header_is_noted():
    assert "'fog'" in read_text("fog\nsun\nrain\n").notes[0]


def test_an_empty_cell_of_a_single_column_is_missing_where_it_is_quoted():
    assert read_text('state\na\n""\nb\n').labels("state").to_list() == ["a", None, "b"]
    assert "empty row" in read_text("state\na\n\nb\n").notes[0]


def test_a_single_column_is_the_value_and_may_hold_paths():
    assert read_text("state\na\nb\n").roles == {"value": "state"}
    assert read_text("path\na > b\nb\n").roles == {"value": "path", "split": ">"}
    assert read_text("sequence\na b\nb a a\n").roles == {"value": "sequence", "split": "words"}


def test_the_layout_can_be_chosen():
    assert read_text("1 2\n3 4\n", {"layout": "lines"}).text("sequence").to_list() == ["1 2", "3 4"]
    assert read_text("sun\nfog\n", {"layout": "string"}).roles["split"] == "characters"
    assert len(read_text("a b b\nb a\n", {"layout": "table", "header": False}).columns) == 3


def test_fasta_records_are_joined_across_lines(contents):
    table = read_text(";old comment\n>one first record\nACGT\nacg\n\n>two\nTT GA\n>one\nC\n")
    assert contents(table) == {
        "id": ["one", "two", "one_2"],
        "description": ["first record", None, None],
        "sequence": ["ACGTACG", "TTGA", "C"],
    }


@pytest.mark.parametrize("bases", [100_000, 5_000_000])
def test_a_very_long_line_does_not_hide_the_layout(bases):
    genome = "ACGT" * (bases // 4)
    assert read_text(f">x\n{genome}\n").layout == "fasta"
    assert read_text(f"name,genome,size\nx,{genome},1\ny,{genome},2\n").text("size").to_list() == ["1", "2"]


def conllu(*rows):
    return "".join("\t".join([*row.split(), *"______"]) + "\n" if row[:1].isdigit() else f"{row}\n" for row in rows)


def test_conllu_keeps_words_and_leaves_out_ranges():
    text = conllu("# text = Don't?", "1-2 Don't _ _", "1 Do do AUX", "2 n't not PART", "2.1 go go VERB", "3 ? ? PUNCT")
    table = read_text(text + conllu("", "", "1 do do VERB", '2 " " PUNCT', "3 NA NA X"))
    assert table.roles == {"value": "word", "group": "sentence", "label": "upos"}
    assert table.labels("word").to_list() == ["Do", "n't", "?", "do", '"', "NA"]
    assert table.ids("sentence").to_list() == list("111222")


@pytest.mark.parametrize("start", ["", "-DOCSTART- -X- O\n\n"])
def test_conll_takes_its_last_column_as_the_label(start):
    table = read_text(f"{start}Lima NNP B-LOC\ngrows VBZ O\n, , O\n\n# # O\nrain NN O\n")
    assert table.labels("word").to_list() == ["Lima", "grows", ",", "#", "rain"]
    assert table.labels(table.roles["label"]).to_list() == ["B-LOC", "O", "O", "O", "O"]


def test_a_broken_conllu_line_is_named():
    with pytest.raises(InputError, match="Line 2"):
        read_text(conllu("1 Do do AUX") + "2\tgo\n")
