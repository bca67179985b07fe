// What a kernel needs to behave differently while its call is being recorded for a tape.
#include "problem.h"
#include "subvert.h"

static bool is_recorded(void) {
    static const struct control *control = find_control();
    return control->order == ORDER_SURVEY || control->order == ORDER_RECORD;
}
