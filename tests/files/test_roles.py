import numpy as np
import pandas as pd
import pytest

from measures.files.columns import arrange
from measures.files.question import Question
from measures.files.roles import override, recognise
from measures.files.table import read_table
from measures.files.vocabulary import Role

AGE = np.arange(20.0, 81, 5)


def table_of(header, **fixed):
    """A table with these columns: `age` is a grid, and the others vary unless given."""
    noise = np.random.default_rng(0)
    columns = {
        name: fixed.get(name, AGE if name in ("age", "x") else noise.random(AGE.size))
        for name in header.split(",")
    }
    return read_table(pd.DataFrame(columns).to_csv(index=False).encode())


def curves(table, **chosen):
    roles = override(table, {Role(role): [name] for role, name in chosen.items()})
    return [(c.x, c.y, c.se, c.lower, c.upper) for c in arrange(table, roles)[1]]


@pytest.mark.parametrize(
    ("header", "fixed", "expected"),
    [
        ("smooth,type,by,est,se,age", {"smooth": "s(age)", "type": "TPRS", "by": "NA"}, "est,se"),
        ("age,emmean,SE,df,lower.CL,upper.CL", {"df": 96}, "emmean,SE,lower.CL,upper.CL"),
        ("age,prob,SE,df,asymp.LCL,asymp.UCL", {"df": np.inf}, "prob,SE,asymp.LCL,asymp.UCL"),
        ("age,rate,SE,df,null,z.ratio,p.value", {"null": 1}, "rate,SE"),
        ("age,response,SE,df", {}, "response,SE"),
        (
            "rowid,estimate,std.error,statistic,p.value,s.value,conf.low,conf.high,df,y,sex,age",
            {"rowid": range(1, 14), "df": np.inf, "y": 25.1, "sex": "F"},
            "estimate,std.error,conf.low,conf.high",
        ),
        ("age,Predicted,StdErr,LCL,UCL,LCLM,UCLM", {}, "Predicted,StdErr,LCLM,UCLM"),
        ("age,Predicted,LCL,UCL", {}, "Predicted"),
        ("age,mean,mean_se,obs_ci_lower,obs_ci_upper", {}, "mean,mean_se"),
        ("age,predicted,se,ci_lower,ci_upper", {}, "predicted,se,ci_lower,ci_upper"),
        ("age,Estimate,Est.Error,Q2.5,Q97.5", {}, "Estimate,Est.Error,Q2.5,Q97.5"),
        (
            "term,estimate,std.error,age,predicted_lo,predicted",
            {"term": "sex"},
            "estimate,std.error",
        ),
        ("age,yhat,stdp,stdf", {}, "yhat,stdp"),
        ("age,pred,stdp,l95m,u95m,l95,u95", {}, "pred,stdp,l95m,u95m"),
        ("age,Predicted Value,Lower 95% Prediction Limit", {}, "Predicted Value"),
        ("age,y,fit", {}, "fit"),
        ("age,y", {}, "y"),
    ],
)
@pytest.mark.parametrize("spell", [str, str.upper])
def test_the_exports_of_common_tools(header, fixed, expected, spell):
    table = table_of(spell(header), **{spell(k): v for k, v in (fixed | {"age": AGE}).items()})
    ((x, *found),) = curves(table)
    assert (x, ",".join(filter(None, found))) == (spell("age"), spell(expected))


@pytest.mark.parametrize("text", ["0.1, 2.5\n0.3, 2.25\n", "0,1; 2,5\n0,3; 2,25\n"])
def test_one_traced_curve_has_no_header(text):
    table = read_table(text.encode())
    ((x, y, *_),) = curves(table)
    assert (table.numbers(x).tolist(), table.numbers(y).tolist()) == ([0.1, 0.3], [2.5, 2.25])


def test_errors_go_with_their_estimate_by_name_or_else_by_place():
    assert curves(table_of("x,se_b,a,b,a_lower,a_upper")) == [
        ("x", "a", None, "a_lower", "a_upper"),
        ("x", "b", "se_b", None, None),
    ]
    table = read_table(b"x,a,se,b,se\n0,1,2,3,4\n1,5,6,7,8\n")
    assert [curve[1:3] for curve in curves(table)] == [("a", "se"), ("b", "se [column 5]")]


def test_numbered_columns_are_paired():
    pairs = [curve[:3] for curve in curves(table_of("x,fit1,fit2,se1,se2,bias"))]
    assert pairs == [("x", "fit1", "se1"), ("x", "fit2", "se2")]
    assert [curve[:2] for curve in curves(table_of("x1,y1,x2,y2"))] == [("x1", "y1"), ("x2", "y2")]


def test_an_estimate_left_out_takes_its_errors_with_it():
    assert curves(table_of("x,a,a_se,b"), estimate="b") == [("x", "b", None, None, None)]


def test_a_name_with_low_in_it_is_no_limit():
    assert [curve[1] for curve in curves(table_of("x,low df,high df"))] == ["low df", "high df"]


def test_row_numbers_saved_twice_are_not_x():
    assert curves(table_of("X,x,fit", X=range(1, 14)))[0][0] == "x"
    assert [curve[:2] for curve in curves(table_of("X,x,a", X=range(1, 14)))] == [("x", "a")]
    assert curves(table_of("X,a,b", X=range(1, 14)))[0][0] == "X"


@pytest.mark.parametrize(
    ("header", "fixed", "message"),
    [
        ("truth,linear,gam", {"linear": AGE}, "No column is plainly x"),
        ("age,dose,emmean", {}, "'age' or 'dose'"),
        ("X,age,fit", {"X": range(1, 14)}, "'X' or 'age'"),
        ("X,age,gam,loess", {"X": range(1, 14)}, "'X', 'age'"),
        ("_margin,_at1,_at2", {}, "'_at1' or '_at2'"),
        ("a x,a y,b x,b y,c y", {}, "'c y' has none"),
        ("x,a,b,se", {}, "Which estimate does 'se' belong to"),
        ("x,truth,true_curve,fit", {}, "Which column is the truth"),
    ],
)
def test_what_is_not_plain_is_asked(header, fixed, message):
    with pytest.raises(Question, match=message):
        curves(table_of(header, **fixed))


def test_curves_in_rows_are_pointed_out():
    with pytest.raises(Question, match="transpose"):
        curves(read_table(b"name,a,b,c,d\nage,20,30,40,50\ngam,7,1,2,9\nloess,7,1,3,8\n"))


def test_a_third_bare_column_is_not_guessed():
    with pytest.raises(Question, match="Which is an estimate"):
        curves(read_table(b"0.5 1 0.1\n0.6 2 0.2\n0.7 4 0.1\n"))


def test_unfamiliar_columns_that_tell_curves_apart_are_labels():
    rows = [(n, v, x, n + x**2, "ok") for n in (50, 99) for v in "AB" for x in range(5)]
    table = read_table(pd.DataFrame(rows, columns=["n", "Verfahren", "x", "fit", "status"]))
    assert list(recognise(table).values()) == ["by", "by", "x", "estimate", "ignore"]


def test_groups_of_x_do_not_split_a_curve():
    table = table_of("age,fit,band", band=np.where(AGE < 50, "young", "old"))
    assert recognise(table)["band"] is Role.IGNORE
