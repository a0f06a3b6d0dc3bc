"""Small files that several tests share."""

from models_app.kinds.clusterings.examples import EXAMPLES

CORNERS = "0 0\n1 0\n0 1\n4 4\n3 4\n4 3\n"
BIRDS, NEW_BIRDS = next(
    (each.data().content, each.question_data().content) for each in EXAMPLES if each.slug == "birds"
)
MEASUREMENTS = ["beak_length_mm", "beak_depth_mm", "wing_mm", "weight_g"]
