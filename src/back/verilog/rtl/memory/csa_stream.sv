// The firing rule of the streams: accesses `count` elements, from `index` and `step` apart, one in
// each firing. A stream of loads has `value` tied to a valid zero.
//
// A packed stream takes one access for each group of consecutive elements in an aligned word. A
// load reads the word with the group's first element, and a store writes it with the last.
module csa_stream #(
    parameter csa_pkg::type_t TYPE = csa_pkg::I64,
    parameter bit CHECKS_LENGTH = 0,
    parameter bit READS = 1,
    // An index that is out of bounds is skipped, and does not raise.
    parameter bit IS_QUIET = 0,
    parameter bit IS_PACKED = 0
) (
    input  logic        clock,
    input  logic        reset,
    input  logic        enable,
    input  logic        base_valid,
    output logic        base_ready,
    input  logic [63:0] base_data,
    input  logic        length_valid,
    output logic        length_ready,
    input  logic [63:0] length_data,
    input  logic        after_valid,
    output logic        after_ready,
    input  logic        index_valid,
    output logic        index_ready,
    input  logic [63:0] index_data,
    input  logic        step_valid,
    output logic        step_ready,
    input  logic [63:0] step_data,
    input  logic        count_valid,
    output logic        count_ready,
    input  logic [63:0] count_data,
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    input  logic [63:0] limit,
    // The port has fewer accesses outstanding than it may have.
    input  logic        has_capacity,
    input  logic        out_ready,
    output logic        out_reserve,
    input  logic        done_ready,
    output logic        done_reserve,
    output logic        issue,
    output csa_pkg::access_t access,
    output csa_pkg::fault_t fault,
    // The index and the length, or else the address.
    output logic [63:0] fault_a,
    output logic [63:0] fault_b,
    output logic        fired,
    output logic        at_rest
);
  localparam int SIZE = csa_pkg::bytes_of(TYPE);

  // The first firing reads the inputs, and the others read these registers.
  logic [63:0] kept_base, kept_length, next_index, kept_step, kept_left;
  logic [63:0] base, length, index, step, left;
  assign base = at_rest ? base_data : kept_base;
  assign length = at_rest ? length_data : kept_length;
  assign index = at_rest ? index_data : next_index;
  assign step = at_rest ? step_data : kept_step;
  assign left = at_rest ? count_data : kept_left;

  logic [63:0] address;
  logic [7:0] bytes;
  csa_pkg::fault_t raised;
  csa_address #(.TYPE(TYPE), .CHECKS_LENGTH(CHECKS_LENGTH)) element (
      .base, .index, .length, .limit, .address, .bytes, .fault(raised)
  );

  logic is_empty, is_last, is_skipped, raises;
  assign is_empty = $signed(left) <= 0;
  assign is_last = is_empty || left == 1;
  assign is_skipped = is_empty || (IS_QUIET && raised == csa_pkg::OUT_OF_BOUNDS);
  assign raises = raised != csa_pkg::NO_FAULT && !is_skipped;

  // Whether the next element belongs to the same group.
  logic group_goes_on;
  logic is_read_ahead;

  if (IS_PACKED) begin : grouped
    logic [63:0] unused_address;
    logic [7:0] unused_bytes;
    csa_pkg::fault_t next_raised;
    logic has_neighbour, is_in_group;

    csa_address #(.TYPE(TYPE), .CHECKS_LENGTH(CHECKS_LENGTH)) next_element (
        .base, .index(index + 64'd1), .length, .limit,
        .address(unused_address), .bytes(unused_bytes), .fault(next_raised)
    );
    assign has_neighbour = step == 1 && !is_last && !is_skipped && !bytes[7];
    assign group_goes_on = has_neighbour && next_raised == csa_pkg::NO_FAULT;
    assign is_read_ahead = READS && is_in_group;

    // The elements of a store's group so far, where they lie in the word.
    logic [63:0] gathered, element_bits;
    logic [7:0] gathered_bytes;
    assign element_bits = (value_data & ~(~64'd0 << 8 * SIZE)) << {address[2:0], 3'd0};
    assign access.data = is_in_group && !READS ? gathered | element_bits : element_bits;
    assign access.bytes = is_in_group && !READS ? gathered_bytes | bytes : bytes;

    always_ff @(posedge clock) begin
      if (reset) is_in_group <= 1'b0;
      else if (fired) is_in_group <= group_goes_on;
      if (fired) gathered <= access.data;
      if (fired) gathered_bytes <= access.bytes;
    end
  end else begin : single
    assign group_goes_on = 1'b0;
    assign is_read_ahead = 1'b0;
    assign access.data = value_data;
    assign access.bytes = bytes;
  end

  logic issues, sends_value;
  assign issues = READS || !group_goes_on;
  assign sends_value = READS && !is_empty;

  logic has_range, has_inputs, has_slots, is_ready;
  assign has_range = base_valid && length_valid && index_valid && step_valid && count_valid;
  assign has_inputs = (!at_rest || (has_range && after_valid)) && (value_valid || is_empty);
  assign has_slots = (out_ready || !sends_value) && (done_ready || !is_last);
  // Even a firing that only gathers an element needs the port's register.
  assign is_ready = enable && has_inputs && has_slots && has_capacity;
  assign fired = is_ready && !raises;

  assign fault = is_ready && raises ? raised : csa_pkg::NO_FAULT;
  assign fault_a = raised == csa_pkg::OUT_OF_BOUNDS ? index : address;
  assign fault_b = length;

  assign base_ready = fired && at_rest;
  assign length_ready = base_ready;
  assign after_ready = base_ready;
  assign index_ready = base_ready;
  assign step_ready = base_ready;
  assign count_ready = base_ready;
  assign value_ready = fired && !is_empty;
  assign out_reserve = fired && sends_value;
  assign done_reserve = fired && is_last;

  assign issue = fired && issues;
  assign access.uses_memory = !is_skipped && !is_read_ahead;
  assign access.is_read_ahead = is_read_ahead;
  assign access.sends_value = sends_value;
  assign access.sends_done = is_last;
  // A packed store's data are in their places already, so it names the start of the word.
  assign access.address = address[csa_pkg::ADDRESS_BITS-1:0] & ~(IS_PACKED && !READS ? 40'd7 : '0);
  assign access.expected = 64'd0;

  always_ff @(posedge clock) begin
    if (reset) at_rest <= 1'b1;
    else if (fired) at_rest <= is_last;
    if (fired) begin
      kept_base <= base;
      kept_length <= length;
      next_index <= index + step;
      kept_step <= step;
      kept_left <= left - 64'd1;
    end
  end
endmodule
