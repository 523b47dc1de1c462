// The daemon serves jsdiff beside the page's modules, under this name.
export * from "diff";
