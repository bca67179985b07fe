// Shows one line that says what a command is doing, but only if standard error is a terminal.
#pragma once

void progress_show(const char *doing);
void progress_clear(void); // before anything else is printed
