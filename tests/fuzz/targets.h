#pragma once

#include <string>
#include <string_view>

#include "models/core/error.h"

// Each target hands its bytes to parsers in this process. A refusal is fine. A crash, a hang, a sanitizer's report and
// any other exception are faults. tests/fuzz/seeds.py shows what each takes.

namespace twinbed::fuzz {

void quantities(std::string_view input);
void scenarios(std::string_view input);
void tables(std::string_view input);
void frames(std::string_view input);
void protocols(std::string_view input);
void firmware(std::string_view input);

/// Puts bytes into a file in the working directory, which is a temporary one, and returns its name.
std::string save(const std::string& name, std::string_view bytes);

/// Ends the process, so that the input is kept, unless something holds that always should.
void require(bool holds, const char* what);

template <class Action>
void unless_refused(Action action) {
    try {
        action();
    } catch (const InputError&) {
        return;
    }
}

}  // namespace twinbed::fuzz
