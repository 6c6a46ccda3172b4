// The scripts in this directory are concatenated into one module (see page_data.cpp). These are the names that the
// type-checked ones use from the others and from Vega.

type Row = Record<string, any>;

declare const vega: any;
declare const vegaLite: any;
declare const charts: Record<string, (input: Row) => Row>;
declare const report: { series: string[]; figures: import("./figure_model.js").FigureData[] };
declare const CONFIG: Row;
declare const SOFT: string;
declare const FigureModel: typeof import("./figure_model.js").FigureModel;
declare const fadeOtherSeries: typeof import("./scenegraph.js").fadeOtherSeries;
declare const measureText: typeof import("./text_layout.js").measureText;
declare const wrapText: typeof import("./text_layout.js").wrapText;
