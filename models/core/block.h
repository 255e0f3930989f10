#pragma once

#include <vector>

#include "models/core/scope.h"

namespace twinbed {

class Task;

/// A piece of a model with state of its own, such as one direction of a device. A block with a single input and no
/// shared state runs inline, ahead of the agenda, so splitting a model into blocks makes it faster.
class Block : public Scope {
public:
    using Scope::Scope;

    /// Says that this block's handlers touch something that another block's handlers also touch, one of them writing.
    /// It then runs strictly in time order. Settings that only hosts write do not count.
    void shares_state() { shared_ = true; }

private:
    friend class Task;

    int inputs_ = 0;
    bool shared_ = false;
};

/// Names a handler, as in `calls<&MyKernel::receive>`. It is a type so that the handler can be compiled into the loop
/// that runs it, together with all that it calls.
template <auto Method>
struct Calls {};

template <auto Method>
inline constexpr Calls<Method> calls;

}  // namespace twinbed
