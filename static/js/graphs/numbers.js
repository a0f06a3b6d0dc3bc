/** A percentage that reads 0% or 100% only when it is. */
export function percent(probability) {
  if (probability === 0 || probability > 1 - 1e-13) return `${Math.round(100 * probability)}%`;
  if (probability < 1e-6 - 1e-12) return `${(100 * probability).toExponential(0)}%`;
  const nearestEnd = 100 * Math.min(probability, 1 - probability);
  if (nearestEnd < 1e-4 - 1e-10) return ">99.9999%";
  return `${Number((100 * probability).toFixed(Math.max(1, Math.ceil(-Math.log10(nearestEnd) - 1e-9))))}%`;
}

export const isBlank = (cell) => String(cell ?? "").trim() === "";

/** A cell typed as 0.25, 0,25, 1/4 or 25%. NaN where it is blank or none of those. */
export function parsed(cell) {
  if (typeof cell === "number") return cell;
  const text = String(cell ?? "").trim().replace(",", ".").replace("−", "-");
  const [top, bottom = 1, ...rest] = text.replace(/%$/, "").split("/");
  const value = top === "" || rest.length ? NaN : top / bottom / (text.endsWith("%") ? 100 : 1);
  return Number.isFinite(value) ? value : NaN;
}

/** Without the noise that arithmetic leaves in the last digits. */
export const rounded = (value) => Number(value.toPrecision(12));

export const sum = (values) => values.reduce((total, value) => total + value, 0);
