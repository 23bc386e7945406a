// The firing rule of the memory operators that issue one access for each set of inputs: loads,
// stores, atomics, prints and the operators of a load-store queue. An input that the operator does
// not have is tied to a valid zero, or for `guard` to a valid one.
//
// The firing reserves the slots for the reply, which `csa_port` sends.
module csa_access #(
    parameter csa_pkg::type_t TYPE = csa_pkg::I64,
    parameter bit CHECKS_LENGTH = 0,
    parameter bit READS = 1,
    // An index that is out of bounds is skipped, and does not raise.
    parameter bit IS_QUIET = 0,
    // No index raises. One that would is announced as unknown.
    parameter bit IS_ANNOUNCE = 0
) (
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
    input  logic        value_valid,
    output logic        value_ready,
    input  logic [63:0] value_data,
    input  logic        expected_valid,
    output logic        expected_ready,
    input  logic [63:0] expected_data,
    input  logic        guard_valid,
    output logic        guard_ready,
    input  logic [63:0] guard_data,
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
    output logic        fired
);
  logic [63:0] address;
  logic [7:0] bytes;
  csa_pkg::fault_t raised;

  csa_address #(.TYPE(TYPE), .CHECKS_LENGTH(CHECKS_LENGTH)) element (
      .base(base_data), .index(index_data), .length(length_data), .limit,
      .address, .bytes, .fault(raised)
  );

  logic is_excused, is_skipped, raises;
  assign is_excused = IS_ANNOUNCE || (IS_QUIET && raised == csa_pkg::OUT_OF_BOUNDS);
  assign is_skipped = guard_data == 0 || (raised != csa_pkg::NO_FAULT && is_excused);
  assign raises = raised != csa_pkg::NO_FAULT && !is_skipped;

  logic has_address, has_operands, has_slots, is_ready;
  assign has_address = base_valid && length_valid && index_valid;
  assign has_operands = after_valid && value_valid && expected_valid && guard_valid;
  assign has_slots = has_capacity && done_ready && (out_ready || !READS);
  assign is_ready = enable && has_address && has_operands && has_slots;
  assign fired = is_ready && !raises;

  assign fault = is_ready && raises ? raised : csa_pkg::NO_FAULT;
  assign fault_a = raised == csa_pkg::OUT_OF_BOUNDS ? index_data : address;
  assign fault_b = length_data;

  assign base_ready = fired;
  assign length_ready = fired;
  assign after_ready = fired;
  assign index_ready = fired;
  assign value_ready = fired;
  assign expected_ready = fired;
  assign guard_ready = fired;
  assign out_reserve = fired && READS;
  assign done_reserve = fired;

  assign issue = fired;
  assign access.uses_memory = !is_skipped;
  assign access.is_read_ahead = 1'b0;
  assign access.sends_value = READS;
  assign access.sends_done = 1'b1;
  assign access.bytes = bytes;
  assign access.address = address[csa_pkg::ADDRESS_BITS-1:0];
  assign access.data = value_data;
  assign access.expected = expected_data;
endmodule
