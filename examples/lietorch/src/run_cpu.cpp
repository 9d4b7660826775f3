#include <ATen/Dispatch.h>

#include "call.h"
#include "rows.h"

namespace lie {

void run_cpu(const Call& call) {
  const std::int64_t rows = call.x.size(0);
  AT_DISPATCH_FLOATING_TYPES(call.x.scalar_type(), "lie", [&] {
    const Batch<scalar_t> batch(call);
    for (std::int64_t i = 0; i < rows; ++i) call.backward ? batch.backward(i) : batch.forward(i);
  });
}

}  // namespace lie
