#include "models/core/interrupt.h"

#include <csignal>
#include <initializer_list>

namespace twinbed {
namespace {

volatile std::sig_atomic_t requested = 0;

}  // namespace

void catch_interrupts() {
    // Without SA_RESTART, so that a wait for a child returns.
    struct sigaction action {};
    action.sa_handler = [](int) { requested = 1; };
    for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
    struct sigaction before {};
    sigaction(SIGHUP, nullptr, &before);
    if (before.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // as it is under nohup
}

bool interrupt_requested() { return requested != 0; }

}  // namespace twinbed
