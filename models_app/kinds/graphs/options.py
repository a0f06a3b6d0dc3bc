"""What defines a graph."""

from typing import Any

from rest_framework import serializers
from rest_framework.serializers import ValidationError

from models_app.compute.graph.model import NOISY_RULES
from models_app.kinds.graphs.factors import STATE_WORDS
from models_app.kinds.graphs.fields import ByName, CellsField
from models_app.kinds.graphs.learning_options import LearningOptions
from models_app.kinds.options import Label, LabelsField, Number, Options, Text, UploadField

_PARTS_OF_RULE = {
    "table": {"values"},
    "log-linear": {"features"},
    "noisy-or": {"strengths", "leak", "active"},
    "noisy-max": {"values", "order"},
    "or": {"active"},
    "and": {"active"},
}


class FeatureOptions(Options):
    name = Label(max_length=200, help_text="What the feature measures.")
    weight = Number(allow_null=True, default=0.0, help_text="How much the feature counts toward the score.")
    values = CellsField(required=True, help_text="The feature's value in each cell, ordered as a table's are.")


class FactorOptions(Options):
    scope = LabelsField(
        required=True, min_length=1, max_length=1000, help_text="In a directed graph, the child is last."
    )
    rule = serializers.ChoiceField(
        ["table", "log-linear", *NOISY_RULES], required=False, help_text="By default, what the other keys suggest."
    )
    values = CellsField(
        help_text="A flat table, with the last variable changing fastest. For noisy-max, a row for each state of each "
        "parent, and then the leak. Leave it out, or leave nulls in it, to save a draft."
    )
    features = FeatureOptions(many=True, required=False, help_text="The potential is exp(Σ weight × value).")
    strengths = CellsField(help_text="For noisy-or: the chance that each parent, when on, turns the child on.")
    leak = CellsField(help_text="For noisy-or: the chance that the child is on with no cause. 0 by default.")
    active = ByName(child=LabelsField(), help_text="For noisy-or, or and and: the states of a variable that mean on.")
    order = LabelsField(help_text="For noisy-max: the child's states, weakest first. By default, as they are listed.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        guess = "log-linear" if "features" in attrs else "noisy-or" if "strengths" in attrs else "table"
        rule = attrs.setdefault("rule", guess)
        if extra := sorted(attrs.keys() - {"scope", "rule"} - _PARTS_OF_RULE[rule]):
            raise ValidationError({extra[0]: f"A factor whose rule is '{rule}' has no '{extra[0]}'."})
        return attrs


class GraphOptions(LearningOptions):
    state_words = STATE_WORDS  # For the editor, which shows the same guess as the states are typed.

    edges = Text(
        required=False,
        label="Edges",
        help_text="Such as a -> c; b -> c for a Bayesian network, or a -- b -- d for a Markov random field.",
    )
    variables = ByName(
        child=LabelsField(),
        label="States",
        help_text="The states of each variable. One that is left out has 'no' and 'yes'.",
    )
    factors = FactorOptions(many=True, required=False, label="Tables", help_text="A table, or a rule, for each factor.")
    labels = ByName(child=Label(), label="Names to show", help_text="What to show for a variable in place of its id.")
    directed = serializers.BooleanField(
        required=False,
        allow_null=True,
        label="Directed",
        help_text="Whether the edges are arrows, where they are not typed: in an edge list, or in the factors alone.",
    )
    factors_on = serializers.ChoiceField(
        [("cliques", "Each group of fully joined variables (maximal clique)"), ("edges", "Each edge")],
        default="cliques",
        label="One table for",
        help_text="Where an undirected graph needs tables, beyond those given.",
    )
    file = UploadField(
        label="Network file",
        help_text="BIF, XMLBIF, Hugin NET, GeNIe XDSL, UAI or DOT, or a table of parents and children. "
        "It takes the place of any typed edges and tables.",
    )
    edge_list = serializers.BooleanField(
        required=False,
        label="Each row is an edge",
        help_text="Read the dataset as a list of parents and children, rather than as cases to learn from.",
    )
