/* A frame's rows as their author saw them: speeds that were not written again, and rows that were hidden. */
#pragma once

#include "formats/read/frame.h"

/* The frame must be named. Both warn of what they did. */
void frame_repeat_speeds(Frame *frame, Report *report);
bool frame_remove_hidden(Frame *frame, Report *report);
