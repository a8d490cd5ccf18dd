<tool id="bfactor_train" name="Train a B-factor model" version="@TOOL_VERSION@+galaxy@VERSION_SUFFIX@" profile="@PROFILE@" license="MIT">
    <description>on your own structures</description>
    <macros>
        <import>macros.xml</import>
    </macros>
    <expand macro="common" package="bfactor-train" operation="operation_3659"/>
    <command detect_errors="exit_code"><![CDATA[
@START@
@LINK_INPUTS@
bfactor train inputs/*/*.dat @THREADS@ --model $method --seed $seed -o 'trained-${method}.zip'
#if $method == 'seq'
    --set teacher=none
#end if
#for $change in $changes
    --set='${change.setting}=${change.value}'
#end for
&& bfactor models 'trained-${method}.zip' > '$card'
&& mv 'trained-${method}.zip' '$model'
    ]]></command>
    <inputs>
        <expand macro="structures" help="Two or more. A tenth is held out to set the spread and the intervals."/>
        <param name="method" type="select" label="Kind of model">
            <expand macro="structure_models"/>
            <expand macro="sequence_models"/>
        </param>
        <param argument="--seed" type="integer" value="0" min="0" label="Random seed"/>
        <repeat name="changes" title="Setting to change">
            <param name="setting" type="select" label="Setting">
                <option value="epochs">epochs (graph, cnn, seq)</option>
                <option value="learning_rate">learning_rate (graph, gbt, cnn, seq)</option>
                <option value="dropout">dropout (graph, cnn, seq)</option>
                <option value="trees">trees (rf, gbt, seq-rf)</option>
                <option value="min_leaf">min_leaf (rf, gbt, seq-rf)</option>
                <option value="atoms_per_protein">atoms_per_protein (rf, gbt, cnn)</option>
                <option value="attributes">attributes (seq-linear, seq-tree, seq-gp, seq-rf)</option>
            </param>
            <param name="value" type="text" label="Value">
                <validator type="regex" message="Give a number">^\d+(\.\d+)?(e-?\d+)?$</validator>
            </param>
        </repeat>
    </inputs>
    <outputs>
        <data name="model" format="zip" label="${tool.name} on ${on_string}: model"/>
        <data name="card" format="json" label="${tool.name} on ${on_string}: recipe and scores"/>
    </outputs>
    <tests>
        <!-- The default kind, briefly -->
        <test expect_num_outputs="2">
            <param name="inputs" value="1hpv.pdb,peptide.cif" ftype="txt"/>
            <repeat name="changes">
                <param name="setting" value="epochs"/>
                <param name="value" value="2"/>
            </repeat>
            <output name="model" ftype="zip">
                <assert_contents>
                    <has_archive_member path="encode.onnx"/>
                </assert_contents>
            </output>
            <output name="card" ftype="json">
                <assert_contents>
                    <has_json_property_with_value property="epochs" value="2"/>
                    <has_json_property_with_value property="training_ids" value="1"/>
                </assert_contents>
            </output>
        </test>
        <!-- Nothing is left to hold out -->
        <test expect_failure="true" expect_exit_code="1">
            <param name="inputs" value="peptide.cif" ftype="cif"/>
            <assert_stderr>
                <has_text text="training needs a structure that"/>
            </assert_stderr>
        </test>
    </tests>
    <help><![CDATA[
**What it does**

Trains a model on structures with measured B-factors. The tools that predict and evaluate accept the result.
It holds only numbers and an ONNX graph, so loading one can't run code.

**Use it to** suit a model to your own kind of data, such as room-temperature crystals. Training starts from
nothing, and the built-in models learned from thousands of entries: with under a few hundred, expect them
to do better. Check with the evaluation tool, on structures that you didn't train on.
    ]]></help>
    <expand macro="citations"/>
</tool>
