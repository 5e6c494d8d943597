import unicodedata

import pytest

from sideman.models.errors import SidemanError
from sideman.tools.corpus.folders import read_labelled

CLEAN = """file,start_seconds,tonic,mode
Für.mid,0,F#,minor
Für.mid,72.5,Bb,major
set/b.mid,0,,
"""
MEANING = {"Für.mid": [(0, "F# minor"), (72.5, "Bb major")], "b.mid": [(0, "None")]}

SAVED_AS = {
    "clean": CLEAN,
    "Excel": "\N{BYTE ORDER MARK}" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "European": "sep=;\n" + CLEAN.replace(",", ";").replace("72.5", "72,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "quoted decimal comma": CLEAN.replace("72.5", ' "72,5"'),
    "minutes": CLEAN.replace("72.5", "1:12.5"),
    "capitals": CLEAN.upper(),
    "title": "My keys, 2nd draft;,,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n# check these\n"),
    "two tables joined": CLEAN + CLEAN,
    "short rows": CLEAN.replace("b.mid,0,,", "b.mid"),
    "modal": CLEAN.replace("0,,", "0,D,Dorian"),
    "placeholders": CLEAN.replace("0,,", "NA,N/A,-"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "Windows paths": CLEAN.replace("set/", "set\\").replace("Für", "C:\\Users\\Me\\Für"),
    "bare names": CLEAN.replace("set/", "").replace(".mid", ""),
    "key column": "Key,File Name,Start (s)\nB♭,Für.mid,72.5\nf♯ minor,Für.mid,\n,b.mid,0",
    "key and mode": CLEAN.replace("tonic", "key"),
    "mode twice": CLEAN.replace("F#", "F#m").replace("Bb", "A sharp"),
}


@pytest.fixture
def read(tmp_path):
    for name in ("Für.mid", "set/b.mid", "one/c.mid", "two/c.mid"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "Labels.csv").write_bytes(text.encode(encoding))
        return read_labelled(tmp_path)

    return read


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_clean_labels(read, form):
    meaning = {
        unicodedata.normalize("NFC", piece.path.name).lower(): [
            (stretch.start_s, str(stretch.key)) for stretch in piece.stretches
        ]
        for piece in read(SAVED_AS[form])
    }
    assert meaning == {name.lower(): stretches for name, stretches in MEANING.items()}


def test_a_file_is_its_own_work_unless_grouped_and_other_columns_are_kept(read):
    first, second = read("file,key,group,Tune Type\nFür.mid,Am,,reel\nb.mid,G,dances,jig")
    assert (first.group, second.group) == ("Für", "dances")
    assert first.is_labelled and second.columns["tune_type"] == "jig"


@pytest.mark.parametrize(
    ("header", "cells", "scale"),
    [
        ("key", "Am", "A minor"),
        ("key", "D Dorian", "D dorian"),
        ("key", "Am blues", "A minor blues"),
        ("key", "E phrygian", "None"),
        ("tonic,mode", "g,MIXOLYDIAN", "G mixolydian"),
        ("tonic,scale", "Bb,blues", "Bb blues"),
        ("key,mode", "D dorian,dorian", "D dorian"),
        ("key,scale", "D minor,dorian", "D dorian"),
        ("key,scale", "Am,blues", "A minor blues"),
        ("tonic,mode,scale", "A,minor,Blues", "A minor blues"),
        ("tonic,mode,scale", "G,major,G mixolydian", "G mixolydian"),
        ("tonic,mode,scale", "G,major,", "None"),
        ("tonic,mode,scale", "G,major,pentatonic", "None"),
        ("tonic,mode,tonality_type", "F,major,blues", "F blues"),
    ],
)
def test_a_label_may_carry_a_scale(read, header, cells, scale):
    (piece,) = read(f"file,{header}\nb.mid,{cells}")
    assert str(piece.stretches[0].scale) == scale


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a header row"),
        ("b.mid,C", "needs a header row"),
        ("file,key\n", "has no labels"),
        ("file,key,Key", "line 1: two columns are named key"),
        ("Title\nfile,key\n\nd.mid,C", "line 4: there is no file 'd.mid'"),
        ("file,key\nother/b.mid,C", "line 2: there is no file"),
        ("file,key\nc.mid,C", "line 2: 'c.mid' may be .*one.* or .*two"),
        ("file,key\n,C", "line 2: it names no file"),
        ("file,key\nb.mid,H", "line 2: 'H' is not a key"),
        ("file,key\nb.mid,a", "line 2: 'a' needs a mode"),
        ("file,key\nb.mid,F#M", "line 2: 'F#M' may be major or minor"),
        ("file,tonic,mode\nb.mid,A,", "line 2: 'A' needs a mode"),
        ("file,tonic,mode\nb.mid,Am,major", "line 2: .*disagrees"),
        ("file,key,tonic,mode\nb.mid,Am,C,major", "line 2: .*disagrees"),
        ("file,tonic,mode,scale\nb.mid,D,major,dorian", "line 2: its scale 'dorian' disagrees"),
        ("file,key\nb.mid,H dorian", "line 2: 'H' is not a key"),
        ("file,key\nb.mid,C\nb.mid,D", "line 3: line 2 gives 'b.mid' another key"),
        ("file,key,start\nb.mid,C,-1", "line 2: the start '-1' is unclear"),
        ('file,key,start\nb.mid,C,"1,234"', "line 2: the start '1,234' is unclear"),
        ("file,key,start\nb.mid,C,1,5", "line 2: it has more cells"),
        ('file,key,title\nb.mid,C,"Hey\nFür.mid,D,You', "line 3: a quotation mark"),
    ],
)
def test_what_is_unclear_is_refused_by_line_and_cause(read, text, cause):
    with pytest.raises(SidemanError, match=rf"Labels\.csv,? {cause}"):
        read(text)


def test_another_encoding_is_refused_and_not_guessed(read):
    with pytest.raises(SidemanError, match="line 2: this is not UTF-8"):
        read(CLEAN, encoding="cp1252")
