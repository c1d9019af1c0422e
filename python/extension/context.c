#include "native.h"

typedef struct context_object {
    PyObject base;
    network_object *network;
    runner *runner;
    /* The library has its own flag, but a run is several of its calls, and ours must span them. */
    bool busy;
} context_object;

PyObject *context_create(network_object *network) {
    PyTypeObject *type = (PyTypeObject *)network->module->context_type;
    context_object *self = (context_object *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->network = (network_object *)Py_NewRef(&network->base);
    self->runner = runner_create(network);
    if (self->runner) return &self->base;
    Py_DECREF(&self->base);
    return NULL;
}

static void context_deallocate(PyObject *object) {
    context_object *self = (context_object *)object;
    runner_release(self->runner);
    Py_DECREF(&self->network->base);
    free_object(object);
}

static bool claim(context_object *self) {
    if (self->busy) {
        return raise_error(self->network->module, PNN_BUSY,
                           "the context is in another call; give each thread its own, or use "
                           "Network.run");
    }
    self->busy = true;
    return true;
}

static PyObject *context_run(PyObject *object, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"inputs", "outputs", NULL};
    context_object *self = (context_object *)object;
    PyObject *inputs;
    PyObject *outputs = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|O:run", names, &inputs, &outputs) ||
        !claim(self)) {
        return NULL;
    }
    PyObject *named = runner_run(self->runner, inputs, outputs);
    self->busy = false;
    return named;
}

static PyObject *context_plan(PyObject *object, void *Py_UNUSED(closure)) {
    context_object *self = (context_object *)object;
    if (!claim(self)) return NULL;
    PyObject *plan = runner_plan(self->runner);
    self->busy = false;
    return plan;
}

static PyObject *context_report(PyObject *object, void *Py_UNUSED(closure)) {
    return runner_report(((context_object *)object)->runner);
}

static PyMethodDef context_methods[] = {
    {"run", (PyCFunction)(void (*)(void))context_run, METH_VARARGS | METH_KEYWORDS,
     "run($self, /, inputs, outputs=None)\n--\n\n"
     "As Network.run, but writes into the arrays in `outputs`: a list of them all, or a dict of\n"
     "some."},
    {0},
};

static PyGetSetDef context_properties[] = {
    {.name = "report", .get = context_report, .doc = "What the last run did."},
    {.name = "plan",
     .get = context_plan,
     .doc = "The plan for the input shapes last given, or for the default shapes."},
    {0},
};

static PyType_Slot context_slots[] = {
    {Py_tp_doc, "One stream's working memory, from Network.context. One call at a time."},
    {Py_tp_dealloc, context_deallocate},
    {Py_tp_methods, context_methods},
    {Py_tp_getset, context_properties},
    {0},
};

PyType_Spec context_spec = {
    .name = "pinnace.Context",
    .basicsize = sizeof(context_object),
    .flags = Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = context_slots,
};
