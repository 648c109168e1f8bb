#pragma once

class QKeyEvent;

namespace fusescope {

class Canvas;

/// Turns a key into a command of the canvas, which must have a scene. False if the key means nothing there.
bool handleKey(Canvas& canvas, const QKeyEvent& event);

}  // namespace fusescope
