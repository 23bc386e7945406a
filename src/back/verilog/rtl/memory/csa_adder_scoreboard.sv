// Decides when each access to a memory starts, if that memory has float atomics.
//
// Each bank has one pipelined float adder, which starts one atomic a cycle. No access to an element
// starts until the last float atomic on it has left the adder. The ports of one cycle are served in
// their order. Port i has bit or field i of each vector.
module csa_adder_scoreboard #(
    parameter int PORTS = 1,
    parameter logic [PORTS-1:0] USES_ADDER = 1,
    // The bits of an address that choose its bank.
    parameter logic [csa_pkg::ADDRESS_BITS-1:0] BANK_MASK = 0,
    parameter int ADDER_LATENCY = 4,
    parameter int IN_FLIGHT = 64
) (
    input  logic                                   clock,
    input  logic                                   reset,
    input  logic [                      PORTS-1:0] request_valid,
    input  logic [PORTS*csa_pkg::ADDRESS_BITS-1:0] request_address,
    // The cycles from each request's grant to its start.
    output logic [                   PORTS*32-1:0] delay
);
  localparam int ADDRESS_BITS = csa_pkg::ADDRESS_BITS;
  localparam int INDEX_BITS = IN_FLIGHT > 1 ? $clog2(IN_FLIGHT) : 1;
  localparam int ENTRIES = 2 ** INDEX_BITS;

  // Gives the cycles that must lie between the start of an addition and that of a later access.
  function automatic logic [31:0] gap(input logic [ADDRESS_BITS-1:0] addition, access,
                                      input logic uses_adder);
    if (addition == access) gap = ADDER_LATENCY;
    else if (uses_adder && ((addition ^ access) & BANK_MASK) == 0) gap = 1;
    else gap = 0;
  endfunction

  logic [63:0] now;
  always_ff @(posedge clock) now <= reset ? 64'd0 : now + 64'd1;

  // Field PORTS * i + j is how long the earlier additions of port i keep port j waiting.
  logic [PORTS*PORTS*32-1:0] waits;

  for (genvar i = 0; i < PORTS; i++) begin : port
    if (USES_ADDER[i]) begin : additions
      // The port's latest additions. All before them have been answered, and so have ended.
      logic [ADDRESS_BITS-1:0] addresses[ENTRIES];
      logic [63:0] starts[ENTRIES];
      logic [ENTRIES-1:0] is_used;
      logic [INDEX_BITS-1:0] next;

      always_ff @(posedge clock) begin
        if (reset) begin
          is_used <= '0;
          next <= '0;
        end else if (request_valid[i]) begin
          addresses[next] <= request_address[ADDRESS_BITS*i+:ADDRESS_BITS];
          starts[next] <= now + 64'(delay[32*i+:32]);
          is_used[next] <= 1'b1;
          next <= next + 1'b1;
        end
      end

      logic [ADDRESS_BITS-1:0] address;
      logic [31:0] cycles;
      logic [63:0] earliest, candidate;
      logic [PORTS*32-1:0] own_waits;
      assign waits[32*PORTS*i+:32*PORTS] = own_waits;
      always_comb begin
        for (int j = 0; j < PORTS; j++) begin
          address = request_address[ADDRESS_BITS*j+:ADDRESS_BITS];
          earliest = now;
          for (int k = 0; k < ENTRIES; k++) begin
            cycles = gap(addresses[k], address, USES_ADDER[j]);
            candidate = starts[k] + 64'(cycles);
            if (is_used[k] && cycles != 0 && candidate > earliest) earliest = candidate;
          end
          own_waits[32*j+:32] = 32'(earliest - now);
        end
      end
    end else begin : no_additions
      assign waits[32*PORTS*i+:32*PORTS] = 0;
    end
  end

  // An access also waits for the additions that earlier ports are granted in this cycle.
  logic [31:0] longest, spacing;
  logic is_earlier_addition;
  always_comb begin
    delay = 0;
    for (int j = 0; j < PORTS; j++) begin
      longest = 0;
      for (int i = 0; i < PORTS; i++) begin
        if (waits[32*(PORTS*i+j)+:32] > longest) longest = waits[32*(PORTS*i+j)+:32];
        spacing = gap(request_address[ADDRESS_BITS*i+:ADDRESS_BITS],
                      request_address[ADDRESS_BITS*j+:ADDRESS_BITS], USES_ADDER[j]);
        is_earlier_addition = i < j && USES_ADDER[i] && request_valid[i] && spacing != 0;
        if (is_earlier_addition && delay[32*i+:32] + spacing > longest) begin
          longest = delay[32*i+:32] + spacing;
        end
      end
      if (request_valid[j]) delay[32*j+:32] = longest;
    end
  end
endmodule
