import { compactJson, formatJson } from "../../base/json.ts";

const LINE_WIDTH = 80;

/** A flat object as JSON that formatters leave alone: a list is on one line only if it fits. */
export function tidyJson(object: Record<string, string | string[] | undefined>): string {
  const entries = Object.entries(object).filter(([, value]) => value !== undefined);
  const fields = entries.map(([key, value], at) => {
    const comma = at < entries.length - 1 ? "," : "";
    const [line, lines] = [compactJson, formatJson]
      .map((format) => format({ [key]: value }).slice("{\n".length, -"\n}\n".length) + comma);
    return line.length <= LINE_WIDTH ? line : lines;
  });
  return `{\n${fields.join("\n")}\n}\n`;
}
