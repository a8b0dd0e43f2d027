// Numbers as people type them, with a decimal point or comma. What could mean two things is refused.

const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
/** 1,498 is one and a half in Germany, and fifteen hundred in England. */
const PERHAPS_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;
/** In a list, 20,30 may be one number or two. */
const PERHAPS_TWO = /^[+-]?[1-9]\d*,[1-9]\d+$/;

/**
 * @param {unknown} typed
 * @param {string} caption of its field, for the message
 * @returns {number | undefined} nothing for an empty field
 */
export function readNumber(typed, caption) {
  const text = String(typed ?? "")
    .trim()
    .replace("−", "-");
  if (text === "") return undefined;
  const value = Number(text.replace(",", "."));
  if (!NUMBER.test(text) || !Number.isFinite(value))
    throw new Error(`${caption}: “${text}” is not a number.`);
  if (PERHAPS_THOUSANDS.test(text))
    throw new Error(
      `${caption}: write ${text.replace(",", ".")} or ${text.replace(",", "")}, since “${text}” may mean either.`,
    );
  return value;
}

/**
 * Spaces or semicolons part them, and so does a comma that cannot be a decimal mark.
 * @param {unknown} typed
 * @param {string} caption
 * @returns {number[]}
 */
export function readNumbers(typed, caption) {
  const words = String(typed ?? "").split(/,?(?:[\s;]+|$)/);
  return words
    .flatMap((word) => (/,.*,/.test(word) ? word.split(",") : [word]))
    .flatMap((word) => {
      if (PERHAPS_TWO.test(word))
        throw new Error(
          `${caption}: write ${word.replace(",", ".")} for one number, or ${word.replace(",", " ")} for two.`,
        );
      return readNumber(word, caption) ?? [];
    });
}
