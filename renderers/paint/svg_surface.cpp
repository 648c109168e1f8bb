#include "renderers/paint/svg_surface.h"

#include <array>
#include <charconv>
#include <cmath>

namespace fusescope {
namespace {

constexpr std::array<std::string_view, textStyleCount> styleClasses{"fs-t", "fs-d", "fs-s", "fs-b"};

}  // namespace

SvgSurface::SvgSurface(const QRectF& area, const QColor& background) : m_origin(area.topLeft()) {
  const std::string families = "'" + fontOf(TextStyle::Title).families().join("', '").toStdString() + "', sans-serif";
  write(R"(<?xml version="1.0" encoding="UTF-8"?>)", "\n", R"(<svg xmlns="http://www.w3.org/2000/svg" width=")",
        area.width(), "\" height=\"", area.height(), "\" viewBox=\"0 0 ", area.width(), " ", area.height(),
        R"(" fill="none" font-family=")", std::string_view(families), "\" xml:space=\"preserve\">\n<style>");
  for (int style = 0; style < textStyleCount; ++style) {
    const QFont& font = fontOf(static_cast<TextStyle>(style));
    write(".", styleClasses[style], "{font-size:", static_cast<double>(font.pixelSize()),
          "px;font-weight:", static_cast<double>(font.weight()), "}");
  }
  write("</style>\n");
  SvgSurface::box(area, 0, background, {});
}

void SvgSurface::append(double number) {
  const std::int64_t tenths = std::llround(number * 10);
  std::array<char, 24> digits{};
  if (tenths < 0) m_svg += '-';
  m_svg.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), std::abs(tenths) / 10).ptr);
  if (tenths % 10 != 0) m_svg.append({'.', static_cast<char>('0' + std::abs(tenths) % 10)});
}

void SvgSurface::append(QPointF point) { write(point.x() - m_origin.x(), " ", point.y() - m_origin.y()); }

void SvgSurface::append(const QColor& color) {
  constexpr std::string_view digits = "0123456789abcdef";
  m_svg += '#';
  for (int shift = 20; shift >= 0; shift -= 4) m_svg += digits[(color.rgb() >> shift) & 0xf];
}

void SvgSurface::append(const Stroke& stroke) {
  if (!stroke.color.isValid()) return;
  write(" stroke=\"", stroke.color, "\"");
  if (stroke.width != 1) write(" stroke-width=\"", stroke.width, "\"");
  if (stroke.isDashed) write(" stroke-dasharray=\"4 2\"");
}

void SvgSurface::box(const QRectF& rect, double radius, const QColor& fill, const Stroke& stroke) {
  const double inset = stroke.color.isValid() ? stroke.width / 2 : 0;
  const QRectF edges = rect.adjusted(inset, inset, -inset, -inset).translated(-m_origin);
  write("<rect x=\"", edges.x(), "\" y=\"", edges.y(), "\" width=\"", edges.width(), "\" height=\"", edges.height(),
        "\"");
  if (radius > 0) write(" rx=\"", radius, "\"");
  if (fill.isValid()) write(" fill=\"", fill, "\"");
  write(stroke, "/>\n");
}

void SvgSurface::wire(QPointF from, double bend, QPointF to, const Stroke& stroke) {
  const bool isStraight = from.x() == to.x();
  write("<path d=\"M", from, "V", (isStraight ? to.y() : bend) - m_origin.y());
  const double middle = (bend + to.y()) / 2;
  if (!isStraight) write("C", QPointF(from.x(), middle), " ", QPointF(to.x(), middle), " ", to);
  write("\"", stroke, "/>\n");
}

void SvgSurface::line(std::span<const QPointF> points, const Stroke& stroke) {
  if (points.size() < 2) return;
  write("<path d=\"M", points.front());
  for (const QPointF& point : points.subspan(1)) write(" ", point);
  write(R"(" stroke-linejoin="round")", stroke, "/>\n");
}

void SvgSurface::triangle(std::span<const QPointF, 3> corners, const QColor& fill) {
  write("<path d=\"M", corners[0], " ", corners[1], " ", corners[2], "Z\" fill=\"", fill, "\"/>\n");
}

void SvgSurface::text(QPointF at, const QString& text, TextStyle style, const QColor& color,
                      Qt::AlignmentFlag alignment) {
  if (text.isEmpty()) return;
  write("<text class=\"", styleClasses[static_cast<int>(style)], "\" x=\"", at.x() - m_origin.x(), "\" y=\"",
        at.y() + baselineBelowMiddle(style) - m_origin.y(), "\" fill=\"", color, "\"");
  if (alignment != Qt::AlignLeft) write(" text-anchor=\"", alignment == Qt::AlignRight ? "end" : "middle", "\"");
  write(">", std::string_view(text.toHtmlEscaped().toStdString()), "</text>\n");
}

std::string SvgSurface::finish() && {
  write("</svg>\n");
  return std::move(m_svg);
}

}  // namespace fusescope
