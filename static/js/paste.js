// Reads a block of numbers as people copy it: from a spreadsheet, a CSV file, or a print-out from R or Python.

const SEPARATORS = [";", ",", /\s+/];
const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?(\/\d+)?%?$/i;

const isNumber = (cell) => cell === "" || NUMBER.test(cell);
const sum = (cells) => cells.reduce((total, cell) => total + valueOf(cell), 0);
const isWhole = (total) => Math.abs(total - 1) <= 0.021 || Math.abs(total - 100) <= 2.1;
const transposed = (block) => block[0].map((_, column) => block.map((row) => row[column] ?? ""));

function valueOf(cell) {
  const [top, bottom = 1] = cell.replace(",", ".").split("/").map(parseFloat);
  return top / bottom || 0;
}

/** Each way of parting the text into rows of cells. Tabs leave no doubt. */
function partings(text) {
  const bare = /^\s*(array\()?\[\[/.test(text) ? text.replace(/\]\s*,?\s*\[/g, "\n").replace(/array|[[\]()]/g, "") : text;
  const joined = bare.replace(/(\d) +%/g, "$1%").replace(/(\d) *\/ *(?=\d)/g, "$1/");
  const rows = joined.split(/\r\n?|\n/).filter((line) => line.trim());
  const tidy = (cell) => cell.trim().replace(/^"(.*)"$/, "$1").replace(/^[-–]$/, "");
  if (text.includes("\t")) return [rows.map((line) => line.split("\t").map(tidy))];
  return SEPARATORS.map((separator) => rows.map((line) => line.trim().split(separator).map(tidy)));
}

/** The parting that finds the most numbers. */
export function pastedCells(text) {
  const numbersIn = (block) => block.flat().filter((cell) => NUMBER.test(cell)).length - block.flat().length / 2;
  return partings(text).reduce((best, block) => (numbersIn(block) > numbersIn(best) ? block : best));
}

function* readingsOf(block) {
  for (const hasHeader of [false, true]) {
    for (const hasNames of [false, true]) {
      const body = block.slice(Number(hasHeader));
      const cells = body.map((row) => row.slice(Number(hasNames)));
      const width = cells[0]?.length;
      const headerFits = !hasHeader || [width, width + Number(hasNames)].includes(block[0].length);
      if (width && headerFits && cells.every((row) => row.length === width && row.every(isNumber))) {
        yield { cells, names: hasNames ? body.map(([name]) => name) : null, header: hasHeader ? block[0].slice(-width) : null };
      }
    }
  }
}

/**
 * The likeliest reading as {cells, names, header}, or null where the text is no block of numbers. Names may be numbers
 * too, so the reading whose probabilities add up wins, then a square one, then the one that keeps the most cells.
 */
export function pastedProbabilities(text, { isList, isSquare }) {
  const blocks = partings(text).filter((block) => block.length);
  const all = [...blocks, ...(isList ? blocks.map(transposed) : [])].flatMap((block) => [...readingsOf(block)]);
  const merit = ({ cells }) =>
    4 * (isList ? [cells.flat()] : cells).every((row) => isWhole(sum(row))) +
    2 * (isSquare && cells.length > 1 && cells.length === cells[0].length) -
    1 / cells.flat().length;
  return all.filter(({ cells }) => !isList || cells[0].length === 1).sort((a, b) => merit(b) - merit(a))[0] ?? null;
}
