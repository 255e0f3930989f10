#pragma once

namespace twinbed {

/// From now on, Ctrl-C, SIGTERM and SIGHUP only make interrupt_requested() true, so that the program can end in good
/// order.
void catch_interrupts();
bool interrupt_requested();

}  // namespace twinbed
