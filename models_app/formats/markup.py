"""XML in and out, for XMLBIF and XDSL. No entity is expanded, and nothing outside the file is fetched."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from models_app.compute.errors import InputError, quoted

_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def parse_xml(text: str) -> Element:
    """The root. Tags and the names of attributes are put in lower case, without their namespaces."""
    try:
        root: Element = fromstring(text.lstrip())
    except DefusedXmlException:
        raise InputError("The file defines XML entities or external references, which are never read.") from None
    except ElementTree.ParseError as error:
        raise InputError(f"The file is not well-formed XML: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
        element.attrib = {key.lower(): value for key, value in element.attrib.items()}
    return root


def texts(parent: Element, *tags: str) -> list[str]:
    return [(child.text or "").strip() for child in parent if child.tag in tags]


def add(parent: Element, tag: str, text: str | None = None, **attributes: str) -> Element:
    if text and _NOT_XML.search(text):
        raise InputError(f"XML cannot hold the control character in {quoted(text)}. Export the graph as BIF.")
    child = ElementTree.SubElement(parent, tag, attributes)
    child.text = text
    return child


def xml_text(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
