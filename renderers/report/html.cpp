#include "renderers/report/html.h"

#include <QCryptographicHash>

#include "model/units.h"
#include "renderers/printable.h"
#include "renderers/report/content.h"
#include "renderers/report/page_files.h"
#include "renderers/theme.h"

namespace fusescope::report {
namespace {

const char* classOf(Tone tone) {
  return std::array{"plain", "muted", "gain", "loss", "warning"}[std::to_underlying(tone)];
}

std::string cellContents(const Cell& cell) {
  return inHtml(cell.text) + (cell.detail.empty() ? "" : " <small>" + inHtml(cell.detail) + "</small>");
}

std::string cellAsHtml(const Cell& cell, bool isFigure) {
  std::string contents = cellContents(cell);
  if (cell.bar) {
    contents = formatted(R"(<div class="barred"><i><b style="width:{:.1f}%"></b></i><span>{}</span></div>)",
                         100 * *cell.bar, contents);
  }
  return formatted(R"(<td class="{}{}"{}>{}</td>)", classOf(cell.tone), isFigure ? " figure" : "",
                   cell.number ? formatted(R"( data-number="{:.6g}")", *cell.number) : "", contents);
}

struct HtmlWriter {
  const Report* report;

  std::string operator()(const Heading& heading) const { return "<h3>" + inHtml(heading.text) + "</h3>"; }

  std::string operator()(const Paragraph& paragraph) const {
    return formatted(R"(<p class="{}">{}</p>)", classOf(paragraph.tone), inHtml(paragraph.text, true));
  }

  std::string operator()(const Facts& facts) const {
    std::string html = R"(<dl class="card">)";
    for (const auto& [name, value] : facts.rows)
      html += formatted("<dt>{}</dt><dd>{}</dd>", inHtml(name), inHtml(value));
    return html + "</dl>";
  }

  std::string operator()(const Tiles& tiles) const {
    std::string html = R"(<div class="tiles">)";
    for (const auto& [caption, figure, change] : tiles.tiles) {
      html += formatted(
          R"(<div class="card"><h4>{}</h4><strong>{}</strong> <small>{}</small><em class="{}">{}</em></div>)",
          inHtml(caption), inHtml(figure.text), inHtml(figure.detail), classOf(change.tone), inHtml(change.text));
    }
    return html + "</div>";
  }

  std::string operator()(const Table& table) const {
    std::string html = R"(<div class="card table"><table><thead><tr>)";
    for (const std::string& title : table.columns) {
      const bool isFigure = title.starts_with('>');
      html += formatted("<th{}><button>{}</button></th>", isFigure ? R"( class="figure")" : "",
                        inHtml(title.substr(isFigure ? 1 : 0)));
    }
    html += "</tr></thead><tbody>\n";
    for (const Table::Row& row : table.rows) {
      const std::string clusters = joined(row.clusters, " ", [](int place) { return std::to_string(place); });
      html += clusters.empty() ? "<tr>" : formatted(R"(<tr data-clusters="{}" tabindex="0">)", clusters);
      for (const auto& [cell, title] : std::views::zip(row.cells, table.columns))
        html += cellAsHtml(cell, title.starts_with('>'));
      html += "</tr>\n";
    }
    html += "</tbody></table></div>";
    return table.fold.empty() ? html
                              : formatted("<details><summary>{}</summary>{}</details>", inHtml(table.fold), html);
  }

  std::string operator()(const Code& code) const {
    const std::string save =
        code.fileName.empty() ? "" : formatted(R"(<button data-save="{}">Save</button>)", inHtml(code.fileName));
    return formatted(
        R"(<div class="card code"><pre class="{}">{}</pre><div class="buttons">{}<button data-copy>Copy</button></div></div>)",
        code.language, inHtml(code.text, true), save);
  }

  std::string operator()(const Graph& /*graph*/) const { return graphAsHtml(*report); }

  std::string operator()(const Figure& figure) const {
    requireFonts();
    std::string html = formatted(R"(<figure class="card" role="img" aria-label="{}">)", inHtml(figure.title));
    for (const Theme& theme : {Theme::light(), Theme::dark()}) {
      const std::string svg = toSvg(figure.drawing(theme));
      html += formatted(R"(<div class="{}">{}</div>)", theme.isDark ? "dark" : "light", svg.substr(svg.find("<svg")));
    }
    return html + "</figure>";
  }
};

/// The window's colours, as variables for page.css.
std::string paletteOf(const Theme& theme) {
  const std::initializer_list<std::pair<const char*, QColor>> colors{{"page", theme.canvas},
                                                                     {"surface", theme.surface},
                                                                     {"hover", theme.hover},
                                                                     {"border", theme.border},
                                                                     {"outline", theme.outline},
                                                                     {"text", theme.text},
                                                                     {"muted", theme.mutedText},
                                                                     {"accent", theme.accent},
                                                                     {"accent-soft", theme.accentSoft},
                                                                     {"warning", theme.warning},
                                                                     {"heat", theme.heat(0.72)},
                                                                     {"gain", theme.heat(0, HeatScale::Change)},
                                                                     {"loss", theme.heat(1, HeatScale::Change)}};
  std::string css = theme.isDark ? "color-scheme:dark;--if-light:none;--if-dark:block;"
                                 : "color-scheme:light;--if-light:block;--if-dark:none;";
  for (const auto& [name, color] : colors) css += formatted("--{}:{};", name, color.name().toStdString());
  return css;
}

/// The page may run its own script and load nothing, whatever slips into it.
std::string headOf(const Report& report) {
  const QByteArray digest = QCryptographicHash::hash(pageScript, QCryptographicHash::Sha256).toBase64();
  return formatted(R"(<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{0}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{1} · Fusescope</title>
<style>
:root{{{2}}}
@media screen and (prefers-color-scheme:dark){{:root:not([data-theme=light]){{{3}}}}}
@media screen{{:root[data-theme=dark]{{{3}}}}}
{4}</style>)",
                   digest.toStdString(), inHtml(report.file.filename().string()), paletteOf(Theme::light()),
                   paletteOf(Theme::dark()), pageStyle);
}

std::string pageOf(const Report& report) {
  const Run& run = *report.run;
  std::string links;
  std::string body;
  for (const Section& section : sectionsOf(report)) {
    links += formatted(R"(<a href="#{}">{}</a>)", section.id, inHtml(section.title));
    body += formatted("<section id=\"{}\"><h2>{}</h2>\n", section.id, inHtml(section.title));
    for (const Block& block : section.blocks) body += std::visit(HtmlWriter{&report}, block) + "\n";
    body += "</section>\n";
  }
  std::string chips;
  for (const std::string& fact : {run.shapes(), run.device(), counted(run.threads, "thread"), run.machine.processor,
                                  run.time.substr(0, run.time.find('T'))}) {
    if (!fact.empty()) chips += "<li>" + inHtml(fact) + "</li>";
  }
  return formatted(R"(<!DOCTYPE html>
<html lang="en"><head>{}</head><body>
<nav><b>Fusescope</b>{}<button id="theme">Light or dark</button></nav>
<main><header><h4>Profile</h4><h1>{}</h1><ul>{}</ul></header>
{}</main>
<script>{}</script></body></html>
)",
                   headOf(report), links, inHtml(report.file.filename().string()), chips, body, pageScript);
}

}  // namespace

std::string inHtml(std::string_view text, bool keepsLines) {
  return QString::fromStdString(printableProse(text, keepsLines)).toHtmlEscaped().toStdString();
}

}  // namespace fusescope::report

std::string fusescope::toHtml(const Report& report) { return report::pageOf(report); }
