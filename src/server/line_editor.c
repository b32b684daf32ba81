/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "server/line_editor.h"

#define PROMPT "> "
#define MAX_HISTORY 200
#define ESCAPE '\x1b'
#define DELETE '\x7f'
#define MAX_SEQUENCE 16

typedef enum {
    KEY_LEFT = CONTROL('B'),
    KEY_RIGHT = CONTROL('F'),
    KEY_HOME = CONTROL('A'),
    KEY_END = CONTROL('E'),
    KEY_UP = CONTROL('P'),
    KEY_DOWN = CONTROL('N'),
    KEY_BACKSPACE = CONTROL('H'),
    KEY_CANCEL = CONTROL('C'),
    KEY_END_OF_INPUT = CONTROL('D'),
    KEY_KILL_REST = CONTROL('K'),
    KEY_KILL_START = CONTROL('U'),
    KEY_KILL_WORD = CONTROL('W'),
    KEY_COMPLETE = '\t',
    KEY_NONE = 0x100,
    KEY_DELETE,
} Key;

struct LineEditor {
    GString *screen;
    Completer complete;
    void *context;

    GString *line;
    size_t cursor; /* in bytes */
    bool prompting, overflowed;
    size_t status_width;
    bool mid_line; /* printed text has not ended its line */

    char previous_byte;
    GString *sequence; /* an escape sequence so far */

    GPtrArray *history; /* oldest first */
    unsigned recalled;  /* index of the line shown; the history's length for the draft */
    char *draft;
};

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t width_of(const LineEditor *editor, size_t from, size_t to)
{
    size_t width = 0;
    for (size_t i = from; i < to; i++)
        width += !continues_character(editor->line->str[i]);
    return width;
}

static void put_repeated(LineEditor *editor, char byte, size_t count)
{
    while (count-- > 0)
        g_string_append_c(editor->screen, byte);
}

static void move_to(LineEditor *editor, size_t position)
{
    if (position < editor->cursor)
        put_repeated(editor, '\b', width_of(editor, position, editor->cursor));
    else
        g_string_append_len(editor->screen, editor->line->str + editor->cursor,
                            position - editor->cursor);
    editor->cursor = position;
}

/* Every change of the line goes through here. The cursor ends up after the new text. */
static void replace(LineEditor *editor, size_t from, size_t to, const char *text)
{
    GString *line = editor->line;
    move_to(editor, from);
    size_t old_width = width_of(editor, from, line->len);
    g_string_erase(line, from, to - from);
    g_string_insert(line, from, text);
    move_to(editor, line->len);

    size_t new_width = width_of(editor, from, line->len);
    if (old_width > new_width) {
        put_repeated(editor, ' ', old_width - new_width);
        put_repeated(editor, '\b', old_width - new_width);
    }
    move_to(editor, from + strlen(text));
}

static void insert(LineEditor *editor, const char *text)
{
    if (editor->line->len + strlen(text) > (size_t)MAX_LINE_KIB << 10)
        editor->overflowed = true;
    else
        replace(editor, editor->cursor, editor->cursor, text);
}

static size_t previous_character(const LineEditor *editor)
{
    size_t position = editor->cursor - (editor->cursor > 0);
    while (position > 0 && continues_character(editor->line->str[position]))
        position--;
    return position;
}

static size_t next_character(const LineEditor *editor)
{
    size_t position = editor->cursor + (editor->cursor < editor->line->len);
    while (continues_character(editor->line->str[position]))
        position++;
    return position;
}

static size_t previous_word(const LineEditor *editor)
{
    size_t position = editor->cursor;
    while (position > 0 && editor->line->str[position - 1] == ' ')
        position--;
    while (position > 0 && editor->line->str[position - 1] != ' ')
        position--;
    return position;
}

static void draw_line(LineEditor *editor)
{
    g_string_append_printf(editor->screen, "\r" PROMPT "%s", editor->line->str);
    put_repeated(editor, '\b', width_of(editor, editor->cursor, editor->line->len));
}

static void erase_row(LineEditor *editor, size_t width)
{
    g_string_append_c(editor->screen, '\r');
    put_repeated(editor, ' ', width);
    g_string_append_c(editor->screen, '\r');
}

static void end_row(LineEditor *editor)
{
    if (editor->mid_line)
        g_string_append(editor->screen, "\r\n");
    editor->mid_line = false;
}

void line_editor_show_status(LineEditor *editor, const char *status)
{
    if (editor->status_width > 0)
        erase_row(editor, editor->status_width);
    if (*status)
        end_row(editor);
    g_string_append(editor->screen, status);
    editor->status_width = strlen(status);
}

void line_editor_print(LineEditor *editor, const char *text)
{
    line_editor_show_status(editor, "");
    if (editor->prompting)
        erase_row(editor, strlen(PROMPT) + width_of(editor, 0, editor->line->len));
    for (const char *c = text; *c; c++) {
        if (*c == '\n')
            g_string_append_c(editor->screen, '\r');
        g_string_append_c(editor->screen, *c);
        editor->mid_line = *c != '\n';
    }
    if (editor->prompting) {
        end_row(editor);
        draw_line(editor);
    }
}

void line_editor_prompt(LineEditor *editor)
{
    g_string_truncate(editor->line, 0);
    editor->cursor = 0;
    editor->overflowed = false;
    editor->prompting = true;
    editor->recalled = editor->history->len;
    end_row(editor);
    draw_line(editor);
}

static void recall(LineEditor *editor, unsigned index)
{
    GPtrArray *history = editor->history;
    if (editor->recalled == history->len) {
        g_free(editor->draft);
        editor->draft = g_strdup(editor->line->str);
    }
    editor->recalled = index;
    replace(editor, 0, editor->line->len,
            index < history->len ? history->pdata[index] : editor->draft);
}

static void remember(GPtrArray *history, const char *line)
{
    if (!*line || (history->len > 0 && g_str_equal(line, history->pdata[history->len - 1])))
        return;
    if (history->len == MAX_HISTORY)
        g_ptr_array_remove_index(history, 0);
    g_ptr_array_add(history, g_strdup(line));
}

static void complete_word(LineEditor *editor)
{
    size_t start = editor->cursor;
    while (start > 0 && !strchr(";[{", editor->line->str[start - 1]))
        start--;
    while (start < editor->cursor && editor->line->str[start] == ' ')
        start++;
    g_autofree char *typed = g_strndup(editor->line->str + start, editor->cursor - start);
    g_auto(GStrv) candidates = editor->complete(typed, editor->context);
    unsigned count = g_strv_length(candidates);

    /* So a tab in pasted text separates words, as it does in a file. */
    if (count == 0 || !*typed) {
        insert(editor, " ");
        return;
    }
    size_t known = strlen(typed), common = known;
    while (candidates[0][common] && candidates[0][common] == candidates[count - 1][common])
        common++;
    if (common > known || count == 1) {
        g_autofree char *rest = g_strdup_printf("%.*s%s", (int)(common - known),
                                                candidates[0] + known, count == 1 ? " " : "");
        insert(editor, rest);
    } else {
        g_autofree char *list = g_strjoinv("\n", candidates);
        line_editor_print(editor, list);
    }
}

static LineState end_line(LineEditor *editor)
{
    /* Scripts written for OpenOCD expect the NUL. */
    g_string_append_len(editor->screen, "\r\n", sizeof "\r\n");
    editor->prompting = false;
    if (editor->overflowed)
        return LINE_TOO_LONG;
    remember(editor->history, editor->line->str);
    return LINE_ENTERED;
}

static void cancel(LineEditor *editor)
{
    move_to(editor, editor->line->len);
    g_string_append(editor->screen, "^C\r\n");
    line_editor_prompt(editor);
}

static void press(LineEditor *editor, int key)
{
    switch (key) {
    case KEY_LEFT:
        move_to(editor, previous_character(editor));
        break;
    case KEY_RIGHT:
        move_to(editor, next_character(editor));
        break;
    case KEY_HOME:
        move_to(editor, 0);
        break;
    case KEY_END:
        move_to(editor, editor->line->len);
        break;
    case KEY_UP:
        recall(editor, editor->recalled - (editor->recalled > 0));
        break;
    case KEY_DOWN:
        recall(editor, MIN(editor->recalled + 1, editor->history->len));
        break;
    case KEY_BACKSPACE:
    case DELETE:
        replace(editor, previous_character(editor), editor->cursor, "");
        break;
    case KEY_DELETE:
    case KEY_END_OF_INPUT:
        replace(editor, editor->cursor, next_character(editor), "");
        break;
    case KEY_KILL_REST:
        replace(editor, editor->cursor, editor->line->len, "");
        break;
    case KEY_KILL_START:
        replace(editor, 0, editor->cursor, "");
        break;
    case KEY_KILL_WORD:
        replace(editor, previous_word(editor), editor->cursor, "");
        break;
    case KEY_COMPLETE:
        complete_word(editor);
        break;
    case KEY_CANCEL:
        cancel(editor);
        break;
    default:
        if (key >= ' ' && key < KEY_NONE)
            insert(editor, (const char[]){key, '\0'});
    }
}

/* Returns the key once its sequence is whole. One that is not in the table is swallowed. */
static Key continue_sequence(GString *sequence, char byte)
{
    static const struct {
        const char *ending;
        Key key;
    } keys[] = {
        {"A", KEY_UP},   {"B", KEY_DOWN},  {"C", KEY_RIGHT}, {"D", KEY_LEFT},
        {"H", KEY_HOME}, {"1~", KEY_HOME}, {"7~", KEY_HOME}, {"3~", KEY_DELETE},
        {"F", KEY_END},  {"4~", KEY_END},  {"8~", KEY_END},
    };
    const size_t introduction = strlen("\x1b[");
    g_string_append_c(sequence, byte);
    bool goes_on = sequence->len == introduction ? byte == '[' || byte == 'O' : byte < '@';
    if (goes_on && sequence->len < MAX_SEQUENCE)
        return KEY_NONE;

    Key key = KEY_NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (g_str_equal(sequence->str + introduction, keys[i].ending))
            key = keys[i].key;
    }
    g_string_truncate(sequence, 0);
    return key;
}

LineState line_editor_feed(LineEditor *editor, char byte)
{
    bool ends_crlf = editor->previous_byte == '\r' && byte == '\n';
    editor->previous_byte = byte;
    if (g_ascii_iscntrl(byte))
        g_string_truncate(editor->sequence, 0);

    bool enters = byte == '\r' || (byte == '\n' && !ends_crlf);
    if (editor->overflowed) {
        if (enters)
            line_editor_prompt(editor);
        return LINE_UNFINISHED;
    }
    if (enters)
        return end_line(editor);
    if (byte == KEY_END_OF_INPUT && editor->line->len == 0)
        return LINE_END_OF_INPUT;
    if (byte == ESCAPE || editor->sequence->len > 0)
        press(editor, continue_sequence(editor->sequence, byte));
    else
        press(editor, (unsigned char)byte);
    return editor->overflowed ? end_line(editor) : LINE_UNFINISHED;
}

const char *line_editor_text(const LineEditor *editor)
{
    return editor->line->str;
}

LineEditor *line_editor_new(GString *screen, Completer complete, void *context)
{
    LineEditor *editor = g_new(LineEditor, 1);
    *editor = (LineEditor){
        .screen = screen,
        .complete = complete,
        .context = context,
        .line = g_string_new(NULL),
        .sequence = g_string_new(NULL),
        .history = g_ptr_array_new_with_free_func(g_free),
    };
    return editor;
}

void line_editor_free(LineEditor *editor)
{
    g_string_free(editor->line, true);
    g_string_free(editor->sequence, true);
    g_ptr_array_unref(editor->history);
    g_free(editor->draft);
    g_free(editor);
}
