// A figure's data, and the part of it that the reader has selected.
/// <reference path="shared_globals.d.ts" />
/* global vega */

/**
 * @typedef {object} FigureData A `report::Figure`, as page_data.cpp encodes it.
 * @property {string} id
 * @property {string} chart
 * @property {string} title
 * @property {string} caption
 * @property {Row} options
 * @property {string[]} columns
 * @property {any[][]} rows `true` repeats the text of the previous row.
 */

/** Text that a spreadsheet would evaluate as a formula gets a leading apostrophe. @param {unknown} value */
function formatCsvField(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export class FigureModel {
  /** @type {Row[] | undefined} */
  #rows;
  /** @type {string[]} The series to emphasize. Empty: all. */
  pickedSeries = [];

  /** @param {FigureData} data */
  constructor(data) {
    this.data = data;
    /** @type {Record<string, string>} The requested value of each column that has a menu. */
    this.selection = {};
  }

  getAllRows() {
    /** @type {Row} */
    let previous = {};
    return (this.#rows ??= this.data.rows.map((values) => {
      /** @type {Row} */
      const row = {};
      this.data.columns.forEach((column, index) => {
        row[column] = values[index] === true ? previous[column] : values[index];
      });
      return (previous = row);
    }));
  }

  /**
   * Returns the selected rows, and a menu for the column `view` and for the column that the option `submenu` names.
   * A requested value that no row has is replaced by the option of the column's name, or else by the last choice.
   */
  resolveSelection() {
    const { columns, options } = this.data;
    let rows = this.getAllRows();
    const menus = [];
    for (const column of ["view", options.submenu].filter((name) => columns.includes(name))) {
      const choices = [...new Set(rows.map((row) => String(row[column])))];
      const value = [this.selection[column], options[column], choices.at(-1)].find((text) => choices.includes(text));
      rows = rows.filter((row) => row[column] === value);
      menus.push({ column, choices, value });
    }
    return { rows, menus };
  }

  /** Returns the selected choices, the settings that they share, and the sample count. */
  describeConditions() {
    const { rows, menus } = this.resolveSelection();
    const settings = [...menus.map((menu) => menu.value), this.data.options.conditions].filter(Boolean).join("; ");
    const counts = [...new Set(rows.map((row) => row.n).filter(Boolean))].sort((a, b) => a - b);
    if (counts.length === 0) return settings;
    const range = [...new Set([counts[0], counts.at(-1)])].map(vega.defaultLocale().format(",")).join(" to ");
    return `${settings}${settings && "; "}${range} ${range === "1" ? "handshake" : "handshakes"} each`;
  }

  formatCsv() {
    const { columns } = this.data;
    const lines = [columns, ...this.resolveSelection().rows.map((row) => columns.map((column) => row[column]))];
    return lines.map((fields) => `${fields.map(formatCsvField).join(",")}\n`).join("");
  }
}
