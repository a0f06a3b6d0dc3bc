"""XMLBIF 0.3, whose tables have the child changing fastest."""

from xml.etree.ElementTree import Element

from models_app.compute.errors import InputError
from models_app.compute.graph.model import Graph
from models_app.formats.assembly import Assembly, Reading, influence_diagram, numbers
from models_app.formats.markup import add, texts, xml_text
from models_app.formats.writing import families, number_rows


def read_xmlbif(root: Element) -> Reading:
    if len(root.findall("network")) > 1:
        raise InputError("The file holds more than one network. Save each on its own.")
    assembly = Assembly()
    for variable in root.iter("variable"):
        name = variable.findtext("name", "")
        if (role := variable.get("type", "").lower()) in ("decision", "utility"):
            raise influence_diagram(name.strip(), role)
        assembly.declare(name, texts(variable, "outcome", "value"))
    for definition in (*root.iter("definition"), *root.iter("probability")):
        scope = assembly.scope([*texts(definition, "given"), definition.findtext("for", "")])
        if table := " ".join(texts(definition, "table")):
            assembly.add_table(scope, numbers(table, assembly.title(scope)))
    return assembly.finish()


def write_xmlbif(graph: Graph) -> str:
    root = Element("BIF", VERSION="0.3")
    network = add(root, "NETWORK")
    add(network, "NAME", "markovsite")
    for name, states in zip(graph.names, graph.states, strict=True):
        variable = add(network, "VARIABLE", TYPE="nature")
        add(variable, "NAME", name)
        for state in states:
            add(variable, "OUTCOME", state)
    for child, parents, table in families(graph, "XMLBIF"):
        definition = add(network, "DEFINITION")
        add(definition, "FOR", graph.names[child])
        for parent in parents:
            add(definition, "GIVEN", graph.names[parent])
        add(definition, "TABLE", " ".join(number_rows(table)))
    return xml_text(root)
