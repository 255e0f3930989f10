#pragma once

#include <exception>
#include <string>

namespace twinbed {

/// What went wrong and what to do, in words for the user, whichever library has thrown it.
std::string explain_failure(const std::exception& error);

/// Its text, less the number that the JSON library puts first.
std::string without_code(const std::exception& error);

/// From now on SystemC's reports go to standard error without their codes, and its errors are thrown.
void take_over_kernel_reports();

}  // namespace twinbed
