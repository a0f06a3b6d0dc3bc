// The column to predict cannot be predicted from, so its box gives way to that of the column chosen before it.
const target = document.querySelector('select[name="target"]');
const boxes = [...document.querySelectorAll('input[name="columns"]')];

function follow() {
  for (const box of boxes) {
    const label = box.closest("label");
    const isTarget = box.value === target.value;
    if (isTarget || label.hidden) box.checked = !isTarget;
    label.hidden = isTarget;
  }
}

if (target) {
  follow();
  target.addEventListener("change", follow);
}
